-- SPDX-License-Identifier: GPL-2.0-or-later
-- Types in Neovim, and times what the language server answers. bench/editor.py gives the orders.
local orders = vim.json.decode(vim.env.ORDERS)
local patience_ms = 120000
local client = vim.lsp.start_client({ cmd = orders.server, flags = { debounce_text_changes = 0 } })
vim.lsp.buf_attach_client(0, client)
assert(vim.wait(patience_ms, function() return vim.lsp.get_client_by_id(client) end, 1))

local last = vim.api.nvim_buf_line_count(0)
local function write(statement)
  local line = 'probe kernel.function("vfs_read") { ' .. statement
  vim.api.nvim_buf_set_lines(0, last, -1, false, { line })
  return { line = last, character = #line }
end

local function await_diagnostic(word)
  assert(vim.wait(patience_ms, function()
    for _, found in ipairs(vim.diagnostic.get(0)) do
      if found.message:find(word, 1, true) then return true end
    end
  end, 1), "no diagnostic mentions " .. word)
end

local function await_member(position, name)
  local labels
  local question = { textDocument = vim.lsp.util.make_text_document_params(), position = position }
  vim.lsp.buf_request(0, "textDocument/completion", question, function(_, result)
    labels = vim.tbl_map(function(item) return item.label end, result.items)
  end)
  assert(vim.wait(patience_ms, function() return labels end, 1))
  assert(vim.tbl_contains(labels, name), "no completion is " .. name)
end

local function milliseconds(step)
  local start = vim.loop.hrtime()
  step()
  return (vim.loop.hrtime() - start) / 1e6
end

local times = { diagnostic = {}, completion = {} }
for round = 1, orders.rounds do
  times.diagnostic[round] = milliseconds(function()
    write("println($file->wrong" .. round .. "x) }")
    await_diagnostic("wrong" .. round .. "x")
  end)
  times.completion[round] = milliseconds(function() await_member(write("$file->"), "f_inode") end)
end
vim.fn.writefile({ vim.json.encode(times) }, orders.results)
vim.cmd("quitall!")
