use std::ffi::{c_uint, CString};
use std::ops::{Deref, DerefMut};

use crate::callback::{call, into_data};
use crate::error::check;
use crate::handle::{borrowed_text, c_text, infallible, list, Opaque, Owned};
use crate::{sys, GraphRef, Result, Table, Term};

/// Sorts, tables, rules and primitives, with any terms that their text added. Graphs and optimizers
/// are made from a copy.
pub struct Rules(Owned<RulesRef>);

/// Borrowed [`Rules`], or those within a graph.
#[repr(C)]
pub struct RulesRef(Opaque);

// SAFETY: roe lets threads share rules that are in no graph, and their closures are `Sync`.
unsafe impl Send for Rules {}
unsafe impl Sync for Rules {}

/// How rule text is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Language {
    /// `include`, `input` and `output` may use files. The shipped rules need no permission.
    pub allow_files: bool,
    /// `!=` tells 0.0 from -0.0.
    pub exact_floats: bool,
    /// Rewrites that state commutativity and associativity are taken as declarations of those laws.
    pub modulo_ac: bool,
    /// Each sort of classes gets a constructor `(SORT.opaque i64)`, for leaves of your own.
    pub opaque_leaves: bool,
}

impl Rules {
    /// With nothing declared.
    pub fn new() -> Self {
        Self::with(Language::default())
    }

    /// The same, with options.
    pub fn with(language: Language) -> Self {
        let flags = c_uint::from(language.allow_files)
            | c_uint::from(language.exact_floats) << 1
            | c_uint::from(language.modulo_ac) << 2
            | c_uint::from(!language.opaque_leaves) << 3;
        // SAFETY: these are roe.h's flags.
        Self(infallible(unsafe { Owned::make(|out| sys::roe_rules_new_with(flags, out)) }))
    }

    /// [`Rules::new`], and then [`load`](RulesRef::load).
    pub fn from_text(text: &str) -> Result<Self> {
        let mut rules = Self::new();
        rules.load(text, "<text>")?;
        Ok(rules)
    }
}

/// The name and sorts of a primitive, as C takes them.
struct Signature {
    name: CString,
    result: CString,
    parameters: Vec<sys::Text>,
    _parameter_names: Vec<CString>,
}

impl Signature {
    fn new(name: &str, parameters: &[&str], result: &str) -> Result<Self> {
        let names = parameters.iter().map(|&sort| c_text(sort)).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: c_text(name)?,
            result: c_text(result)?,
            parameters: names.iter().map(|sort| sort.as_ptr()).collect(),
            _parameter_names: names,
        })
    }
}

unsafe fn give(value: Result<Option<Term>>, out: sys::Out<sys::RawTerm>) -> Result<()> {
    if let Some(term) = value? {
        *out = term.0.release();
    }
    Ok(())
}

// SAFETY, in all of these: `self` is live, roe copies text, and it owns a closure from the call on.
impl RulesRef {
    /// Runs commands of the rule language. Errors call them `name`. After an error, the commands
    /// before it stay in effect.
    pub fn load(&mut self, text: &str, name: &str) -> Result<()> {
        let (text, name) = (c_text(text)?, c_text(name)?);
        unsafe { check(sys::roe_rules_load(self, text.as_ptr(), name.as_ptr())) }
    }

    /// Reads one term or pattern. A global stands for its value, and any other name is a variable.
    pub fn parse(&self, text: &str) -> Result<Term> {
        let text = c_text(text)?;
        unsafe { Owned::make(|out| sys::roe_term_parse(self, text.as_ptr(), out)).map(Term) }
    }

    /// The call of a table or a primitive. Wrong sorts are an error.
    pub fn call(&self, name: &str, args: &[Term]) -> Result<Term> {
        let (name, first) = (c_text(name)?, args.as_ptr().cast());
        unsafe {
            Owned::make(|out| sys::roe_term_call(self, name.as_ptr(), first, args.len(), out))
                .map(Term)
        }
    }

    /// The constructors, relations and functions, oldest first.
    pub fn tables(&self) -> Vec<Table> {
        unsafe {
            let owned = infallible(Owned::make(|out| sys::roe_rules_tables(self, out)));
            let sys::Tables { count, tables } = *owned.get();
            list(tables, count).iter().map(|table| Table::from_raw(table)).collect()
        }
    }

    /// Declares a pure function that later text can call. It returns `None` where it has no value.
    /// Your primitives may share a name if their parameters differ.
    ///
    /// ```
    /// let mut graph = roe::Graph::default();
    /// let rules = graph.rules_mut();
    /// rules.add_primitive("half", &["i64"], "i64", |args| {
    ///     Ok(args[0].as_i64().filter(|n| n % 2 == 0).map(|n| (n / 2).into()))
    /// })?;
    /// rules.add_primitive("half", &["f64"], "f64", |args| {
    ///     Ok(args[0].as_f64().map(|x| (x / 2.0).into()))
    /// })?;
    /// graph.execute("(check (= (half 6) 3) (= (half 7.0) 3.5)) (fail (check (half 7)))")?;
    /// # Ok::<(), roe::Error>(())
    /// ```
    pub fn add_primitive<F>(
        &mut self,
        name: &str,
        parameters: &[&str],
        result: &str,
        primitive: F,
    ) -> Result<()>
    where
        F: Fn(&[Term]) -> Result<Option<Term>> + Send + Sync + 'static,
    {
        unsafe extern "C" fn run<F>(
            data: sys::Data,
            args: sys::Terms,
            count: usize,
            out: sys::Out<sys::RawTerm>,
        ) -> sys::Status
        where
            F: Fn(&[Term]) -> Result<Option<Term>>,
        {
            call(data, |primitive: &F| give(primitive(list(args.cast(), count)), out))
        }
        let wanted = Signature::new(name, parameters, result)?;
        let (data, release) = into_data(primitive);
        unsafe {
            check(sys::roe_rules_add_primitive(
                self,
                wanted.name.as_ptr(),
                wanted.parameters.as_ptr(),
                parameters.len(),
                wanted.result.as_ptr(),
                run::<F>,
                data,
                release,
            ))
        }
    }

    /// The same for one that reads the graph, as it was when the iteration began. In a `:merge` it
    /// sees the iteration's rows and unions so far. A rule that calls it takes all its matches
    /// again in each iteration.
    ///
    /// ```
    /// let mut graph = roe::Graph::default();
    /// graph.execute("(datatype T (A) (B)) (union (A) (B))")?;
    /// graph.rules_mut().add_reading_primitive("nodes", &["T"], "i64", |graph, args| {
    ///     Ok(Some((graph.nodes(&args[0])?.len() as i64).into()))
    /// })?;
    /// graph.execute("(check (= (nodes (A)) 2))")?;
    /// # Ok::<(), roe::Error>(())
    /// ```
    pub fn add_reading_primitive<F>(
        &mut self,
        name: &str,
        parameters: &[&str],
        result: &str,
        primitive: F,
    ) -> Result<()>
    where
        F: Fn(&GraphRef, &[Term]) -> Result<Option<Term>> + Send + Sync + 'static,
    {
        let signature = Signature::new(name, parameters, result)?;
        self.add_graph_primitive(&signature, false, move |graph, args| primitive(graph, args))
    }

    /// The same for one that also changes the graph, which only actions and merges can call. Its
    /// changes are part of the iteration: it cannot read them back, and they are undone if the
    /// iteration fails.
    ///
    /// ```
    /// let mut graph = roe::Graph::default();
    /// graph.execute("(datatype T (A) (Alias T))")?;
    /// graph.rules_mut().add_writing_primitive("alias", &["T"], "T", |graph, args| {
    ///     let alias = graph.rules().call("Alias", args)?;
    ///     graph.unite(&alias, &args[0])?;
    ///     Ok(Some(alias))
    /// })?;
    /// graph.execute("(alias (A)) (check (= (Alias (A)) (A)))")?;
    /// # Ok::<(), roe::Error>(())
    /// ```
    pub fn add_writing_primitive<F>(
        &mut self,
        name: &str,
        parameters: &[&str],
        result: &str,
        primitive: F,
    ) -> Result<()>
    where
        F: Fn(&mut GraphRef, &[Term]) -> Result<Option<Term>> + Send + Sync + 'static,
    {
        self.add_graph_primitive(&Signature::new(name, parameters, result)?, true, primitive)
    }

    fn add_graph_primitive<F>(
        &mut self,
        wanted: &Signature,
        writes: bool,
        primitive: F,
    ) -> Result<()>
    where
        F: Fn(&mut GraphRef, &[Term]) -> Result<Option<Term>> + Send + Sync + 'static,
    {
        unsafe extern "C" fn run<F>(
            data: sys::Data,
            graph: *mut GraphRef,
            args: sys::Terms,
            count: usize,
            out: sys::Out<sys::RawTerm>,
        ) -> sys::Status
        where
            F: Fn(&mut GraphRef, &[Term]) -> Result<Option<Term>>,
        {
            call(data, |primitive: &F| give(primitive(&mut *graph, list(args.cast(), count)), out))
        }
        let (data, release) = into_data(primitive);
        unsafe {
            check(sys::roe_rules_add_graph_primitive(
                self,
                wanted.name.as_ptr(),
                wanted.parameters.as_ptr(),
                wanted.parameters.len(),
                wanted.result.as_ptr(),
                writes.into(),
                run::<F>,
                data,
                release,
            ))
        }
    }

    /// Gives the warnings of these rules, and of what is later made of them, to a closure.
    pub fn on_warning<F: Fn(&str) + Send + Sync + 'static>(&mut self, warn: F) -> Result<()> {
        unsafe extern "C" fn run<F: Fn(&str)>(data: sys::Data, text: sys::Text) -> sys::Status {
            call(data, |warn: &F| {
                warn(borrowed_text(text));
                Ok(())
            })
        }
        let (data, release) = into_data(warn);
        unsafe { check(sys::roe_rules_set_on_warning(self, run::<F>, data, release)) }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Rules {
    fn clone(&self) -> Self {
        // SAFETY: the rules are live, and in no callback, since that takes `&mut`.
        Self(infallible(unsafe { Owned::make(|out| sys::roe_rules_copy(self.0.get(), out)) }))
    }
}

impl Deref for Rules {
    type Target = RulesRef;

    fn deref(&self) -> &RulesRef {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { &*self.0.get() }
    }
}

impl DerefMut for Rules {
    fn deref_mut(&mut self) -> &mut RulesRef {
        // SAFETY: the handle lasts as long as `self`.
        unsafe { &mut *self.0.get() }
    }
}
