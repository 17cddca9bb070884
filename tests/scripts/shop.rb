require "fiddle"
NATIVE = Fiddle.dlopen("./native.so")

def tell
  caller_locations.each { |at| puts ["FRAME", at.label, File.basename(at.path), at.lineno].join("|") }
  $stdout.flush
end

def charge
  # Enough code that the lines are found in the second form of their table.
  total = [1, 2, 3].map { |price| price * 2 }.sum + [4].size + [5].size + [6].size + [7].size + [8].size
  total += total.to_s.size + total.to_s.size + total.to_s.size + total.to_s.size + total.to_s.size
  tell; Fiddle::Function.new(NATIVE["fault"], [], Fiddle::TYPE_INT).call
end

def checkout
  yield
end

Thread.new { checkout { charge } }.join if ARGV[0] == "thread"
checkout do
  charge
end
