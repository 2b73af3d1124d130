-- Drives `roe lsp` through Neovim's own client, in a folder that has main.egg and "terms é.egg".
local function expect(actual, wanted)
  assert(vim.deep_equal(actual, wanted), vim.inspect(actual) .. " is not " .. vim.inspect(wanted))
end

local function expect_diagnostics(wanted)
  local function shown()
    return vim.tbl_map(function(one)
      local line = vim.api.nvim_buf_get_lines(0, one.lnum, one.lnum + 1, true)[1]
      return { one.lnum + 1, line:sub(one.col + 1, one.end_col), one.severity }
    end, vim.diagnostic.get(0))
  end
  vim.wait(60000, function() return vim.deep_equal(shown(), wanted) end)
  expect(shown(), wanted)
end

local function request(method, parameters)
  local answer = vim.lsp.get_active_clients()[1].request_sync(method, parameters, 60000, 0)
  assert(answer and not answer.err, vim.inspect(answer))
  return answer.result
end

-- Asks with the cursor at the first match of a Vim pattern.
local function ask(method, pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, pattern)
  return request("textDocument/" .. method, vim.lsp.util.make_position_params())
end

local function place_of(location)
  return vim.fn.fnamemodify(vim.uri_to_fname(location.uri), ":t") .. ":" .. location.range.start.line + 1
end

local function each(key, list)
  return vim.tbl_map(function(one) return one[key] end, list)
end

local function check()
  vim.cmd("edit main.egg")
  expect_diagnostics({ { 4, "Nmu", 1 }, { 5, '"two"', 1 } })
  vim.cmd([[%s/Nmu/Num/ | %s/"two"/2/]])
  expect_diagnostics({})

  expect(ask("hover", [[\<Add]]).contents.value, "(Add E E) -> E")
  expect(ask("hover", [[(Num \zsa]]).contents.value, "a: i64")
  expect(ask("hover", "+").contents.value:match("[^\n]*"), "(+ i64 i64) -> i64")
  expect(ask("hover", [[😀") (\zsNum]]).contents.value, "(Num i64) -> E")
  expect(place_of(ask("definition", [[\<Add]])), "terms é.egg:3")
  expect(vim.tbl_map(place_of, ask("references", [[\<Var]])), { "main.egg:3", "main.egg:4", "terms é.egg:2" })
  expect(each("name", ask("documentSymbol", "include")), { "fold", "idle", "$t" })

  expect(ask("inlayHint", "include"), {})
  local action = ask("codeAction", "include")[1]
  expect(vim.fn.filereadable("written.txt"), 0)
  request("workspace/executeCommand", { command = action.command, arguments = action.arguments })
  expect(vim.fn.filereadable("written.txt"), 1)
  local hints = each("label", ask("inlayHint", "include"))
  expect({ hints[1], hints[2]:match("^0 matches: it would match with") }, { "1 match", "0 matches: it would match with" })

  vim.api.nvim_buf_set_lines(0, 3, 3, true, { "(rewrite (Add x (Nu" })
  expect_diagnostics({ { 4, "(", 1 } })
  assert(vim.tbl_contains(each("label", ask("completion", [[(N\zsu$]])), "Num"))
  expect(ask("hover", [[x (Nu\n(let \zs]]).contents.value, "$t: E")
  vim.api.nvim_buf_set_lines(0, 3, 4, true, { '(rewrite (Var "é' })
  expect_diagnostics({ { 4, '"', 1 } })
end

local passed, failure = xpcall(check, debug.traceback)
io.stderr:write(passed and "" or failure .. "\n")
vim.cmd(passed and "qall!" or "cquit!")
