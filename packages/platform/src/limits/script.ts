// The five algorithms again, in Lua, where Redis runs a whole batch of decisions as one atomic step. Each mirrors
// its meter in `@casebook/rate-limit`, and one contract suite holds the two to the same answers.

/** `load` reads a state and ages it to `now`. `charge` writes it, always with an expiry, and returns it with the delay. */
const METERS = `
-- One read for the whole batch. A log is a list, and reads as nothing here.
local values = {}
for i, value in ipairs(#KEYS > 0 and redis.call('MGET', unpack(KEYS)) or {}) do values[KEYS[i]] = value end

-- Without a life, the key keeps the expiry that it has, which is cheaper. Time stands still during a script.
local function save(key, value, lifeMs)
  values[key] = value
  if lifeMs then redis.call('SET', key, value, 'PX', lifeMs + spareMs) else redis.call('SETRANGE', key, '0', value) end
end

local buckets = {
  load = function(rate, key)
    local stored = values[key]
    if not stored then return 0 end
    local owed, at = struct.unpack('dd', stored)
    return max(0, owed - max(0, now - at) * rate.limit)
  end,
  remaining = function(rate, debt) return rate.burst - ceil(debt / rate.windowMs) end,
  nextMs = function(rate, debt)
    if debt == 0 then return 0 end
    return ceil(((debt - 1) % rate.windowMs + 1) / rate.limit)
  end,
  charge = function(rate, debt, key, calls)
    local owed = debt + calls * rate.windowMs
    save(key, struct.pack('dd', owed, now), ceil(owed / rate.limit))
    return owed, rate.algorithm == 'leaky-bucket' and ceil(debt / rate.limit) or 0
  end,
}

local fixedWindow = {
  load = function(rate, key)
    local stored = values[key]
    if not stored then return 0 end
    local count, at = struct.unpack('dd', stored)
    return now - now % rate.windowMs > at and 0 or count
  end,
  remaining = function(rate, count) return rate.limit - count end,
  nextMs = function(rate, count) return count == 0 and 0 or rate.windowMs - now % rate.windowMs end,
  charge = function(rate, count, key, calls)
    save(key, struct.pack('dd', count + calls, now), count == 0 and rate.windowMs - now % rate.windowMs)
    return count + calls, 0
  end,
}

-- A list of the times at which calls leave the window.
local slidingLog = {
  load = function(rate, key)
    local soonest = tonumber(redis.call('LINDEX', key, 0))
    while soonest and soonest <= now do
      redis.call('LPOP', key)
      soonest = tonumber(redis.call('LINDEX', key, 0))
    end
    return { count = soonest and redis.call('LLEN', key) or 0, soonest = soonest }
  end,
  remaining = function(rate, log) return rate.limit - log.count end,
  nextMs = function(rate, log) return (log.soonest or now) - now end,
  charge = function(rate, log, key, calls)
    for _ = 1, calls do redis.call('RPUSH', key, now + rate.windowMs) end
    redis.call('PEXPIRE', key, rate.windowMs + spareMs)
    return { count = log.count + calls, soonest = log.soonest or now + rate.windowMs }, 0
  end,
}

-- Pairs of numbers, oldest first: when a bucket will be gone, and its count.
local function stillInOldest(rate, list)
  return ceil(list[2] * min(rate.bucketMs, list[1] - now) / rate.bucketMs)
end
local slidingCounter = {
  load = function(rate, key)
    local stored = values[key]
    local all, first = stored and cmsgpack.unpack(stored) or {}, 1
    while all[first] and all[first] <= now do first = first + 2 end
    return first == 1 and all or { unpack(all, first) }
  end,
  remaining = function(rate, list)
    local used = #list > 0 and stillInOldest(rate, list) or 0
    for i = 4, #list, 2 do used = used + list[i] end
    return rate.limit - used
  end,
  nextMs = function(rate, list)
    if #list == 0 then return 0 end
    return list[1] - floor((stillInOldest(rate, list) - 1) * rate.bucketMs / list[2]) - now
  end,
  charge = function(rate, list, key, calls)
    local goneAt, last = now - now % rate.bucketMs + rate.bucketMs + rate.windowMs, #list
    if last > 0 and list[last - 1] >= goneAt then list[last] = list[last] + calls
    else list[last + 1], list[last + 2] = goneAt, calls end
    save(key, cmsgpack.pack(list), goneAt - now)
    return list, 0
  end,
}

local meters = {
  ['token-bucket'] = buckets,
  ['leaky-bucket'] = buckets,
  ['fixed-window'] = fixedWindow,
  ['sliding-log'] = slidingLog,
  ['sliding-counter'] = slidingCounter,
}`;

/**
 * ARGV[1] is JSON. `rates` lists the batch's rates once. `plan` holds, for each decision, the calls asked for, the
 * number of its keys, and the rate of each. The answer is packed doubles, far cheaper than a Redis array or
 * JSON: the time, and for each decision what was granted, the delay, and each key's `remaining` and `nextMs`.
 */
export const DECIDE = `
local ceil, floor, max, min = math.ceil, math.floor, math.max, math.min
local batch = cjson.decode(ARGV[1])
local time = redis.call('TIME')
local redisNow = time[1] * 1000 + floor(time[2] / 1000)
-- A batch that lay in the socket of a frozen server was decided elsewhere long ago.
if batch.notAfterMs and redisNow > batch.notAfterMs then return struct.pack('<d', redisNow) end
-- Keys expire by Redis's clock, so on any other they need time to spare.
local now, spareMs = batch.nowMs or redisNow, batch.nowMs and 3600000 or 0
${METERS}

local rates, plan, states, answer = batch.rates, batch.plan, {}, { redisNow }
for _, rate in ipairs(rates) do rate.meter = meters[rate.algorithm] end

local at, keysDone, written = 1, 0, 1
while plan[at] do
  local granted, count, delay = plan[at], plan[at + 1], 0
  for i = 1, count do
    local rate = rates[plan[at + 1 + i]]
    states[i] = rate.meter.load(rate, KEYS[keysDone + i])
    granted = max(0, min(granted, rate.meter.remaining(rate, states[i])))
  end
  answer[written + 1], answer[written + 2] = granted, 0
  for i = 1, count do
    local rate, state = rates[plan[at + 1 + i]], states[i]
    if granted > 0 then
      state, delay = rate.meter.charge(rate, state, KEYS[keysDone + i], granted)
      answer[written + 2] = max(answer[written + 2], delay)
    end
    answer[written + 1 + 2 * i] = max(0, rate.meter.remaining(rate, state))
    answer[written + 2 + 2 * i] = rate.meter.nextMs(rate, state)
  end
  at, keysDone, written = at + 2 + count, keysDone + count, written + 2 + 2 * count
end
return struct.pack('<' .. string.rep('d', written), unpack(answer))`;
