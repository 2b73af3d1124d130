//! Links an installed roe, or else builds the one in this checkout. Either is linked statically,
//! because Cargo cannot give a dependent's programs a run path.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const PACKAGE: &str = concat!("roe-static = ", env!("CARGO_PKG_VERSION"));

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok()
}

/// What pkg-config says of roe in `prefix`, or with none, of an installed one.
fn pkg_config(prefix: Option<&Path>, question: &str) -> Option<String> {
    let mut command = Command::new("pkg-config");
    if let Some(prefix) = prefix {
        command.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    }
    let output = command.args([question, PACKAGE]).output().ok()?;
    let answer = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| answer.trim().to_owned())
}

fn run(command: &mut Command) {
    assert!(
        command.status().is_ok_and(|status| status.success()),
        "no installed roe was found, and building one failed in {command:?}. It needs CMake, a \
         C++20 compiler and some libraries: on Debian, run roe's `scripts/install-packages command`"
    );
}

/// Returns the prefix that it is installed in.
fn build_checkout() -> PathBuf {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let prefix = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let build = prefix.join("build");
    let sources = "CMakeLists.txt bindings/c cmake egraph extract gpu lang lowering pass proof \
                   rewrite rules support syntax";
    for source in sources.split_whitespace() {
        println!("cargo:rerun-if-changed={}", checkout.join(source).display());
    }
    run(Command::new("cmake")
        .arg("-S")
        .arg(&checkout)
        .arg("-B")
        .arg(&build)
        .arg(format!("-DCMAKE_INSTALL_PREFIX={}", prefix.display()))
        .args(["-DCMAKE_INSTALL_LIBDIR=lib", "-DROE_BUILD_COMMAND=OFF", "-DROE_CUDA=OFF"])
        .args(setting("ROE_CMAKE_ARGS").unwrap_or_default().split_whitespace()));
    run(Command::new("cmake")
        .arg("--build")
        .arg(&build)
        .args(["--target", "install", "--parallel"])
        .args(env::var("NUM_JOBS")));
    prefix
}

fn main() {
    setting("PKG_CONFIG_PATH");
    let is_installed = setting("ROE_FROM_SOURCE").is_none() && pkg_config(None, "--libs").is_some();
    let prefix = (!is_installed).then(build_checkout);
    let ask = |question| pkg_config(prefix.as_deref(), question).expect("pkg-config finds roe");

    // pkg-config escapes the spaces of a path.
    let libdir = ask("--variable=libdir").replace("\\ ", " ");
    let plugins = ask("--variable=plugindir").replace("\\ ", " ");
    println!("cargo:rustc-link-search=native={libdir}");
    println!("cargo:rustc-link-search=native={plugins}");
    println!("cargo:rustc-env=ROE_PLUGIN_FOLDER={plugins}");
    if is_installed {
        println!("cargo:rerun-if-changed={libdir}/libroe_c.a");
    }
    for flag in ask("--libs-only-l").split_whitespace() {
        match flag.strip_prefix("-l:") {
            Some(file) => println!("cargo:rustc-link-lib=dylib:+verbatim={file}"),
            None => println!("cargo:rustc-link-lib={}", flag.trim_start_matches("-l")),
        }
    }
}
