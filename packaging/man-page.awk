# Turns help in GOption's layout into a man page. Takes name, purpose, version and related.

function roff(text) {
    gsub(/\\/, "\\(rs", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/…/, "...", text)
    return "\\&" text
}

# GOption lists a command's own options after the shared ones; those are held back to follow them.
function put(line) {
    if (holding)
        held = held line "\n"
    else
        print line
}

function section(title) {
    put(".SH " title)
    opening = ""
}

BEGIN {
    printf ".TH %s 1 \"\" \"Victor Profiler %s\"\n", toupper(name), version
    section("NAME")
    put(name " \\- " purpose)
}

NR == 1 { section("SYNOPSIS"); next }
NR == 2 { put(roff(substr($0, 3))); section("DESCRIPTION"); next }
NR == 3 { next }

/^$/ { opening = ".PP"; next }

/^Help Options:$/ { holding = 1 }
/^Application Options:$/ { holding = 0; section("OPTIONS"); next }
/^[A-Z].*:$/ { section(toupper(substr($0, 1, length($0) - 1))); next }

# A term and its meaning, or an example.
/^  / {
    line = substr($0, 3)
    if (match(line, /  +/)) {
        put(".TP\n\\fB" roff(substr(line, 1, RSTART - 1)) "\\fR")
        put(roff(substr(line, RSTART + RLENGTH)))
    } else {
        put(".EX\n" roff(line) "\n.EE")
    }
    next
}

{
    if (opening)
        put(opening)
    opening = ""
    put(roff($0))
}

END {
    printf "%s", held
    print ".SH SEE ALSO\n.ad l\n.nh"
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " roff(pages[i]) " (1)" (i < count ? "," : "")
    print ".PP\nThe manual begins at\n.I " roff("share/doc/victor-profiler/README.md")
    print "in the installation."
}
