const { LanguageClient } = require("vscode-languageclient/node");

const client = new LanguageClient("roe", { command: "roe", args: ["lsp"] }, { documentSelector: [{ language: "egglog" }] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
