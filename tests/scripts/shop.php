<?php
function tell() {
    $calls = debug_backtrace();
    foreach ($calls as $i => $call) {
        $outer = $calls[$i + 1] ?? ["function" => "{main}"];
        $name = (isset($outer["class"]) ? $outer["class"] . "::" : "") . $outer["function"];
        if (isset($call["line"]))
            echo "FRAME|$name|", basename($call["file"]), "|", $call["line"], "\n";
    }
}

class Till {
    function charge() {
        tell(); FFI::cdef("int fault(void);", "./native.so")->fault();
    }
}

function checkout($item) {
    (new Till)->charge();
}

array_map("checkout", [1]);
