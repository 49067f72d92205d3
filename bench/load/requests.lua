-- For wrk, on one thread. Sends numbered requests for a time, then waits for every answer, so that
-- what was accepted can be compared with what was stored. Its one argument is a file of settings.
local ffi = require('ffi')
ffi.cdef([[
  struct moment { long seconds; int microseconds; };
  int gettimeofday(struct moment *, void *);
  int usleep(unsigned int);
]])

local moment = ffi.new('struct moment')
local function now()
  ffi.C.gettimeofday(moment, nil)
  return tonumber(moment.seconds) + moment.microseconds / 1e6
end

local plan, startedAt, worker, drawRank
local calls, idle, fields = 0, 0, {}

local function withTrueLength(text)
  local _, headEnd = text:find('\r\n\r\n', 1, true)
  return (text:gsub('Content%-Length: %d+', 'Content-Length: ' .. (#text - headEnd), 1))
end

-- Draws ranks from 0, where the share of rank r is proportional to 1 / (r + 1).
local function zipf(count)
  local cumulative, total = ffi.new('double[?]', count), 0
  for rank = 0, count - 1 do
    total = total + 1 / (rank + 1)
    cumulative[rank] = total
  end
  return function()
    local drawn, low, high = math.random() * total, 0, count - 1
    while low < high do
      local middle = math.floor((low + high) / 2)
      if cumulative[middle] < drawn then low = middle + 1 else high = middle end
    end
    return low
  end
end

function setup(thread)
  worker = thread
end

function init(args)
  plan = dofile(args[1])
  number, matched = plan.firstNumber, 0
  math.randomseed(plan.firstNumber)
  drawRank = plan.skewed and zipf(plan.ids)
  -- wrk tells only success from failure unless it hands each answer over, which costs it more.
  if plan.refusal then
    response = function(_, _, body)
      if body:find(plan.refusal, 1, true) then matched = matched + 1 end
    end
  end
end

function request()
  calls = calls + 1
  if calls <= 2 then
    -- The first call is wrk's check of this script. By the second it has opened its connections,
    -- and Node, which accepts one in each turn of its event loop, needs a quiet moment for them.
    if calls == 2 then ffi.C.usleep(plan.connections * 800) end
    startedAt = now()
  end
  elapsed = now() - startedAt
  if elapsed >= plan.seconds then
    -- A connection asks for its next request once its last is answered.
    idle = idle + 1
    if idle == plan.connections then
      print('answered')
      io.stdout:flush()
    end
    return ''
  end
  fields.number = number
  fields.token = plan.tokens[number % #plan.tokens + 1]
  fields.choice = plan.choices[number % #plan.choices + 1]
  local rank = drawRank and drawRank() or math.floor(number / plan.requestsPerId)
  fields.id = plan.firstId + rank * plan.idStep % plan.ids
  fields.variantId = fields.id + (plan.variantOffset or 0)
  number = number + 1
  local text = plan.template:gsub('<(%a+)>', fields)
  return plan.bodyVaries and withTrueLength(text) or text
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered":%d,"refused":%d,"matched":%d,"broken":%d,"nextNumber":%d,"seconds":%f,"p50":%f,"p99":%f}',
    summary.requests, errors.status, worker:get('matched'), errors.connect + errors.read + errors.write,
    worker:get('number'), worker:get('elapsed'), latency:percentile(50) / 1000, latency:percentile(99) / 1000
  ))
end
