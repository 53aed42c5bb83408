-- Asks for the suggestions of each prefix in a file, in order. The prefixes are already escaped.
local prefixes, sent = {}, 0

function init(args)
  for prefix in io.lines(args[1]) do prefixes[#prefixes + 1] = prefix end
end

function request()
  sent = sent + 1
  return "GET /api/autocomplete/suggestions?q=" .. prefixes[sent % #prefixes + 1] .. " HTTP/1.1\r\nHost: search.example\r\n"
    .. "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n"
    .. "Accept: application/json\r\n\r\n"
end
