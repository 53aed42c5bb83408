-- Notifies a random user with every request. The arguments are a token, what IDs start with, and how many there are.
local headers, prefix, users

function init(args)
  headers = { ["Authorization"] = "Bearer " .. args[1], ["Content-Type"] = "application/json" }
  prefix, users = args[2], tonumber(args[3])
  math.randomseed(os.time())
end

function request()
  local body = string.format(
    '{"userId":"%s%06d","subject":"Your order is on its way","body":"Order %d left the warehouse, and should arrive on Tuesday."}',
    prefix, math.random(0, users - 1), math.random(1e9))
  return wrk.format("POST", "/api/notifications/messages", headers, body)
end
