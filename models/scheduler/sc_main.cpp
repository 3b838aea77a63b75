// SystemC's library refers to sc_main even when a program has a main() of its own and never calls it.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 0; }
