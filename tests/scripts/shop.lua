local fault = package.loadlib("./native.so", "lua_fault")
local visit = package.loadlib("./native.so", "lua_visit")

local function tell(thread)
  for level = thread and 0 or 2, 99 do
    local at = debug.getinfo(thread or coroutine.running(), level)
    if not at then break end
    local name = at.what == "main" and "main chunk" or at.name or "function at line " .. at.linedefined
    if at.what ~= "C" then print(("FRAME|%s|%s|%d"):format(name, at.short_src, at.currentline)) end
  end
  io.stdout:flush()
end

local till, first = {}, coroutine.running()
function till:charge()
  tell(); tell(first); fault()
end

local function price()
  till:charge()
end

function checkout()
  visit(function()
    price()
  end)
end

coroutine.wrap(function()
  checkout()
end)()
