-- Shortens a new URL with every request. The arguments are a name for this run, and tokens to use in turn.
local headers, run, sent = {}, nil, 0

function init(args)
  run = args[1]
  for i = 2, #args do
    headers[i - 1] = { ["Authorization"] = "Bearer " .. args[i], ["Content-Type"] = "application/json" }
  end
end

function request()
  sent = sent + 1
  local body = '{"url":"https://example.com/' .. run .. "/" .. sent .. '/a-title-of-ordinary-length?ref=home"}'
  return wrk.format("POST", "/api/shortener/links", headers[sent % #headers + 1], body)
end
