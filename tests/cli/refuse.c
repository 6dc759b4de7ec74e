/* refuse rings|direct|anonymous PROGRAM...: runs it under a seccomp filter that refuses io_uring,
 * O_DIRECT or O_TMPFILE, as containers and some file systems do. Exits with 77 if it cannot. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int is_direct = strcmp(argv[1], "direct") == 0, is_rings = strcmp(argv[1], "rings") == 0;
    unsigned call = is_rings ? SYS_io_uring_setup : is_direct ? SYS_fcntl : SYS_openat;
    unsigned flag = is_rings ? 0 : is_direct ? O_DIRECT : O_TMPFILE;
    unsigned error = is_rings ? EPERM : is_direct ? EINVAL : EOPNOTSUPP;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, flag),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, flag, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        return 77;
    execvp(argv[2], argv + 2);
    return 127;
}
