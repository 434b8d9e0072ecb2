# Splits a callgrind profile. "driver" is all that lies below a call into a driver or its loader;
# "own" is the rest: the benchmark's loop, libwherry, the plugin, and the libc work that they cause.

function is_ours(object) { return object ~ /\/(wherry-bench|libwherry\.so[.0-9]*|libwherry-(opencl|level_zero)\.so)$/ }
function is_libc(object) { return object ~ /\/(libc\.so|libm\.so|ld-linux)[^\/]*$/ }

/^ob=/ { object = substr($0, 4) }
/^cob=/ { callee_object = substr($0, 5) }
/^cfn=/ { callee = substr($0, 5) }
/^calls=/ { calls = substr($1, 7); in_call = 1 }

/^[0-9]/ {
  if (!in_call) {
    total += $2
  } else if (is_ours(object) && callee_object != "" && !is_ours(callee_object) && $2 > 0) {
    if (!is_libc(callee_object)) driver += $2
    else if (callee ~ /alloc|memalign|str.?dup|printf/) allocations += calls
    if (callee ~ /zeEventPoolCreate/) pools += calls
  }
  in_call = 0
  callee_object = ""
}

END {
  if (!driver) {
    print "no driver call is in the profile: was wherry-bench built with valgrind's headers?" >"/dev/stderr"
    exit 1
  }
  printf "%-10s %6.0f %8.0f %12d %12d\n", name, (total - driver) / launches, driver / launches, allocations, pools
}
