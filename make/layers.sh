#!/bin/sh
# Fails if a file includes one from a folder that comes later in this order, or is in none of them.
order='include lib/base lib/kernels lib/plan lib/runtime lib/api lib/preload
    tool/base tool/check tool/machine tool/measure tool/user tool/diagnose tool/program
    tool/python tool/calibrate tool/cli'

grep -rn '^#include "' include lib tool | awk -F '[:"]' -v order="$order" '
    function rank(path, i) {
        for (i = 1; i <= count; i++)
            if (index(path, folders[i] "/") == 1)
                return i
        return 0
    }
    BEGIN { count = split(order, folders, " ") }
    {
        # report.h is the one file at the top that others include, and belongs to the last folder.
        included = $4 == "report.h" ? count : rank($4)
        if (!included || included > rank($1)) {
            print $1 ":" $2 ": " $4 " does not come before this folder in make/layers.sh"
            failed = 1
        }
    }
    END { exit failed }'
