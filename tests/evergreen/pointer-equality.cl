// Local and private memory both start at 0 on Evergreen. `zero` keeps the compilers from knowing the answers.
kernel void compare(global int *out, local int *shared, int zero) {
    int own[2] = {8, 9};
    shared[0] = 7;
    local int *volatile kept_shared = shared + zero;
    private int *volatile kept_own = own + zero;
    int *volatile any[3] = {shared + zero, own + zero, 0};
    out[0] = kept_shared == 0;
    out[1] = kept_own == 0;
    out[2] = any[0] == any[1];
    out[3] = any[0] == (int *)kept_shared;
    out[4] = (local int *)any[2] == 0;
    out[5] = *kept_shared;
    out[6] = *kept_own;
    out[7] = *(local int *)any[0];
    out[8] = (private int *)any[1] == kept_own;
}
