#include "jim.h"
#include "mut.h"
#include <stdio.h>

static const char *const jobs[] = {
    "set rows {}\n"
    "for {set i 0} {$i < $n} {incr i} {lappend rows [list id$i [expr {$i * 7 % 13}] \"name $i\"]}\n"
    "set sorted [lsort -index 1 -integer $rows]\n"
    "foreach {a b} $sorted {lset rows 0 1 [concat $a $b]}\n"
    "set rows [linsert [lreplace $rows 1 2 x y z] 1 [lrange $sorted 0 3]]\n"
    "lassign [lreverse $rows] first second\n"
    "set joined [join [lmap r $rows {lindex $r 0}] ,]\n"
    "lsearch -all -inline [split $joined ,] id1*",

    "set d [dict create]\n"
    "for {set i 0} {$i < $n} {incr i} {dict set d k[expr {$i % 11}] sub$i [string repeat x $i]}\n"
    "set e [dict merge $d {a 1 b 2}]\n"
    "dict unset e k1; dict set e a [dict keys $d]\n"
    "foreach {k v} $e {set table($k) [string length $v]}\n"
    "unset table(a); append out $table(b) [dict size $e] [dict exists $e k2 sub2]",

    "proc fold {f acc args} {foreach x $args {set acc [apply $f $acc $x]}; return $acc}\n"
    "proc count {{step 1}} {{total 0}} {incr total $step}\n"
    "proc deep {n} {upvar 1 log log; lappend log $n; if {$n} {deep [expr {$n - 1}]}; count $n}\n"
    "set log {}; deep [expr {$n % 20}]\n"
    "fold {{a b} {expr {$a + $b * 2.5}}} 0 {*}$log\n"
    "rename count tally; tally; rename tally {}\n"
    "proc fold {} {tailcall list a b}; fold; alias twice string repeat; twice ab 2",

    "set text {}\n"
    "for {set i 0} {$i < $n} {incr i} {append text [format {%s=%04d;} key$i $i]}\n"
    "set up [string toupper [string map {key field ; { }} $text]]\n"
    "scan [string range $text 0 20] {key%d=%d} a b\n"
    "foreach w [split $up] {switch -glob -- $w {*1 {set last [string trim $w F]} default {}}}\n"
    "subst {$a [string reverse $up] \\t $b [string replace $up 2 4 new]}",

    "proc risky {x} {if {$x % 3 == 0} {error \"bad $x\"}; uplevel 1 [list set seen $x]}\n"
    "set i 0\n"
    "while {[incr i] < $n} {if {[catch {risky $i} message options]} {lappend errors $message}}\n"
    "catch {no such command}; catch {expr {1 +}}\n"
    "eval [list set copy] [list [info body risky]]; info commands r*; info vars",
};

int main(int argc, char **argv)
{
    int order[10];
    start(argc, argv, order, 10);
    for (int round = 0; round < 2; round++) {
        Jim_Interp *interp = Jim_CreateInterp();
        Jim_RegisterCoreCommands(interp);
        for (int i = 0; i < 5; i++) {
            Jim_SetVariableStr(interp, "n", Jim_NewIntObj(interp, 8 + rnd(60)));
            if (Jim_Eval(interp, jobs[order[5 * round + i] % 5]) != JIM_OK)
                printf("script failed: %s\n", Jim_String(Jim_GetResult(interp)));
        }
        Jim_FreeInterp(interp);
    }
    return 0;
}
