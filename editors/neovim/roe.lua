-- Put this file in ~/.config/nvim/plugin/. It gives every .egg file to one `roe lsp`.
local client
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  pattern = "*.egg",
  callback = function(event)
    vim.bo[event.buf].filetype = "egglog"
    vim.bo[event.buf].syntax = "lisp"
    local start = vim.lsp.start or vim.lsp.start_client
    client = client or start({ name = "roe", cmd = { "roe", "lsp" }, root_dir = vim.fn.getcwd() })
    vim.lsp.buf_attach_client(event.buf, client)
  end,
})
