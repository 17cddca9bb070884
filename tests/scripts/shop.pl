$| = 1;

sub tell_frames {
    for (my $i = 0; my @at = caller $i; $i++) {
        print join("|", "FRAME", (caller $i + 1)[3] // "main", $at[1], $at[2]), "\n";
    }
}

package Till;
sub charge {
    main::tell_frames(); unpack "p", pack "Q", 8;
}

package main;
sub by_price { Till::charge() }
sub checkout {
    eval {
        my @sorted = sort { by_price() } 1, 2;
    };
}
checkout();
