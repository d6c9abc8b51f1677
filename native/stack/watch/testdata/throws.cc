#include <stdexcept>
#include <string>

namespace agent {
struct Table {
	__attribute__((noinline)) int find(const std::string &name) { throw std::out_of_range(name); }
};
}

extern "C" int throws() { return agent::Table().find("a name") + 1; }
