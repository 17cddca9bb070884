#include "mut.h"
#include "tcl.h"
#include <stdio.h>

static const char *const jobs[] = {
    "set stock {}; for {set i 0} {$i < $n} {incr i} {lappend stock [list item$i [expr {$i * "
    "1.5}]]}\n"
    "set stock [lreplace [lsort -index 1 -real -decreasing $stock] 1 2 {spare 0}]\n"
    "lset stock 0 1 [string repeat x $n]; set stock [linsert $stock end {*}[lrange $stock 0 3]]\n"
    "join [lmap row $stock {lreverse $row}] ,",

    "set staff [dict create]; foreach i [split [string repeat abc $n] {}] {\n"
    "  dict set staff $i[incr serial] hours $n; dict lappend staff all $i}\n"
    "dict for {k v} $staff {if {[string match b* $k]} {dict unset staff $k}}\n"
    "string length [dict merge $staff [dict filter $staff key a*]]",

    "proc tally {name {by 1} args} {upvar 1 $name count; incr count $by; return [info level 0]}\n"
    "for {set i 0} {$i < $n} {incr i} {tally seen(k[expr {$i % 7}]) $i a b}\n"
    "trace add variable seen unset {apply {args {set ::gone $args}}}\n"
    "set copy [array get seen]; array unset seen k1*; unset seen; rename tally {}",

    "namespace eval shop {variable till [string repeat 9 $::n]; namespace export pay\n"
    "  proc pay {sum} {variable till; append till $sum; string map {9 nine} $till}}\n"
    "namespace import shop::pay; foreach sum {1 22 333} {format {%s %5d} [pay $sum] $sum}\n"
    "catch {pay} why options; namespace delete shop; dict get $options -errorinfo",
};

int main(int argc, char **argv)
{
    int order[8];
    start(argc, argv, order, 8);
    Tcl_FindExecutable(NULL);
    Tcl_Interp *interp = Tcl_CreateInterp();
    for (int i = 0; i < 8; i++) {
        Tcl_SetVar2Ex(interp, "n", NULL, Tcl_NewIntObj(5 + (int)rnd(60)), 0);
        if (Tcl_Eval(interp, jobs[order[i] % 4]) != TCL_OK)
            return printf("script failed: %s\n", Tcl_GetStringResult(interp)) < 0;
    }
    Tcl_DeleteInterp(interp);
    return 0;
}
