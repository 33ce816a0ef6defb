-- Sends the requests of the file args[1] round-robin, counts the responses that lack the text
-- args[2], and prints the measurement as JSON. Each request follows a line with its byte length.
local threads, requests, sent_count, expected_text = {}, {}, 0, nil
invalid_count = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in file:lines() do
    table.insert(requests, file:read(tonumber(length)))
  end
  expected_text = args[2]
end

function request()
  sent_count = sent_count + 1
  return requests[sent_count % #requests + 1]
end

function response(status, _, body)
  if status ~= 200 or not body:find(expected_text, 1, true) then
    invalid_count = invalid_count + 1
    first_invalid_response = first_invalid_response or (status .. " " .. body:sub(1, 300))
  end
end

function done(summary, latency)
  local errors = summary.errors
  io.stderr:write(threads[1]:get("first_invalid_response") or "")
  print(string.format(
    '{"count":%d,"durationMicros":%d,"median":%d,"p99":%d,"invalidCount":%d,"errorCount":%d}',
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    threads[1]:get("invalid_count"), errors.connect + errors.read + errors.write + errors.timeout))
end
