-- Every request is from a new address, for a new path. The argument is how many have been used before.
local sent = 0

function init(args)
  sent = tonumber(args[1])
end

function request()
  sent = sent + 1
  local address = string.format("10.%d.%d.%d", math.floor(sent / 65536), math.floor(sent / 256) % 256, sent % 256)
  return "GET /api/orders/" .. sent .. " HTTP/1.1\r\nHost: api.example\r\nX-Forwarded-For: " .. address .. "\r\n\r\n"
end
