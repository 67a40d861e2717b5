/* Prints the benchmark's C++ program, the same every time: four threads and some 3,500 functions in
 * 40 layers, with templates and inlining. Each call goes 15 to 40 layers down one of 20,000 paths,
 * drawn so that a few are hot and the rest form a long tail. */
#include <glib.h>
#include <stdio.h>

enum {
    LAYERS = 40,
    WIDTH = 88,
    CALLEES = 4,
    MIXERS = 24,
};

static const char PRELUDE[] = "#include <atomic>\n"
                              "#include <chrono>\n"
                              "#include <cmath>\n"
                              "#include <cstdint>\n"
                              "#include <cstdio>\n"
                              "#include <cstdlib>\n"
                              "#include <thread>\n"
                              "#include <vector>\n"
                              "namespace work {\n"
                              "struct Path { uint64_t turns; int depth; };\n"
                              "template <int N> inline uint32_t Step(uint32_t x) { return (x ^ x "
                              ">> (N % 7 + 3)) * 40503u + N; }\n"
                              "template <typename T, int N> struct Mixer {\n"
                              "  __attribute__((always_inline)) static T Run(T x, int rounds) {\n"
                              "    for (int i = 0; i < rounds; i++)\n"
                              "      x = Step<N>(x);\n"
                              "    return x;\n"
                              "  }\n"
                              "};\n";

/* `work SECONDS [EXTRA_PERCENT]` prints its calls a second. Budgeted() takes about a tenth of the
 * time, and the second argument makes it dearer. */
static const char MAIN[] =
    "__attribute__((noinline)) uint32_t Budgeted(uint32_t x, int rounds) {\n"
    "  return Mixer<uint32_t, 99>::Run(x, rounds);\n"
    "}\n"
    "std::atomic<bool> stop;\n"
    "std::atomic<unsigned long> calls, sink;\n"
    "void Loop(uint32_t seed, int budgeted_rounds) {\n"
    "  uint32_t x = seed;\n"
    "  while (!stop) {\n"
    "    seed = seed * 1664525u + 1013904223u;\n"
    "    uint64_t id = std::pow(20000.0, std::pow(seed / 4294967296.0, 1.5));\n"
    "    uint64_t turns = id * 0x9e3779b97f4a7c15u;\n"
    "    x = entries[id % WIDTH](Path{turns ^ turns >> 31, 15 + int(id * 7 % 26)}, x);\n"
    "    x = Budgeted(x, budgeted_rounds);\n"
    "    calls++;\n"
    "  }\n"
    "  sink += x;\n"
    "}\n"
    "}\n"
    "int main(int argc, char **argv) {\n"
    "  double seconds = atof(argv[1]);\n"
    "  int rounds = 10 * (100 + (argc > 2 ? atoi(argv[2]) : 0));\n"
    "  std::vector<std::thread> threads;\n"
    "  auto start = std::chrono::steady_clock::now();\n"
    "  for (uint32_t i = 1; i <= 4; i++)\n"
    "    threads.emplace_back(work::Loop, i, rounds);\n"
    "  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));\n"
    "  work::stop = true;\n"
    "  for (auto &thread : threads)\n"
    "    thread.join();\n"
    "  std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;\n"
    "  printf(\"%.1f\\n\", work::calls / took.count());\n"
    "}\n";

static void print_function(GRand *rand, int layer, int column)
{
    int mixer = g_rand_int_range(rand, 0, MIXERS);
    printf("namespace layer%d {\n"
           "__attribute__((noinline)) uint32_t Task%d(Path path, uint32_t x) {\n"
           "  x = Mixer<uint32_t, %d>::Run(x + %d, path.depth > %d ? 60 : 7400);\n",
           layer, column, mixer, layer * WIDTH + column, layer + 1);
    for (int callee = 0; callee < CALLEES && layer + 1 < LAYERS; callee++)
        printf("  if (path.depth > %d && (path.turns >> %d) %% %d == %d)\n"
               "    return Step<%d>(layer%d::Task%d(path, x));\n",
               layer + 1, layer, CALLEES, callee, mixer, layer + 1,
               callee ? g_rand_int_range(rand, 0, WIDTH) : column);
    printf("  return x;\n}\n}\n");
}

int main(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    printf("#define WIDTH %d\n%s", WIDTH, PRELUDE);
    for (int layer = LAYERS - 1; layer >= 0; layer--)
        for (int column = 0; column < WIDTH; column++)
            print_function(rand, layer, column);
    printf("uint32_t (*const entries[])(Path, uint32_t) = {\n");
    for (int column = 0; column < WIDTH; column++)
        printf("  layer0::Task%d,\n", column);
    printf("};\n%s", MAIN);
    return 0;
}
