// A SYCL kernel is one closure, passed by value.
template <class Name, class Body> [[clang::sycl_kernel_entry_point(Name)]] void launch(Body body) {
  body();
}

// clang 23 calls this from the host's side of an entry point.
template <class Name, class... Args> void sycl_kernel_launch(const char *, Args...) {}

struct scale;

void submit(float *data, char index, double factor) {
  launch<scale>([=] { data[index] *= factor; });
}
