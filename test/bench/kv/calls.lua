-- Writes new keys, or reads those of an earlier run. The arguments are the store, "put" or "get", the run's name, how
-- many keys it wrote, the value and a token. Names and the value are valid base64 as they stand, which etcd needs.
local store, verb, run, written, value, headers
-- wrk asks for one request that it never sends.
local sent = -1

function init(args)
  store, verb, run, written, value = args[1], args[2], args[3], tonumber(args[4]), args[5]
  headers = { ["Content-Type"] = "application/json", ["Authorization"] = args[6] and "Bearer " .. args[6] }
end

function request()
  sent = sent + 1
  local key = string.format("%s%08d", run, verb == "put" and sent or math.random(written))
  if store == "etcd" then
    if verb == "get" then return wrk.format("POST", "/v3/kv/range", headers, '{"key":"' .. key .. '"}') end
    return wrk.format("POST", "/v3/kv/put", headers, '{"key":"' .. key .. '","value":"' .. value .. '"}')
  end
  local path = "/api/kv/buckets/" .. store .. "/keys/" .. key
  if verb == "get" then return wrk.format("GET", path, headers) end
  return wrk.format("PUT", path, headers, '{"value":"' .. value .. '"}')
end
