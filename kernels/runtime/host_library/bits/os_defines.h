// Kernels borrow the host's libstdc++ headers. Hiding this one keeps glibc's out of them.
#pragma once
