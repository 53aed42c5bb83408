-- The same GET, by each user in turn. The argument is a file of tokens.
local requests, sent = {}, 0

function init(args)
  for token in io.lines(args[1]) do
    local headers = { ["Authorization"] = "Bearer " .. token, ["Accept"] = "application/json", ["User-Agent"] = "orders-app/4.2" }
    requests[#requests + 1] = wrk.format("GET", "/api/orders/" .. #requests, headers)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
