fn main() {
    ptx::ptx!(k, "ad.u32 #d, #a, #b;");
    ptx::ptx!(k, "add.f33 #d, #a, #b;");
    ptx::ptx!(k, "add.rn.u32 #d, #a, #b;");
    ptx::ptx!(k, "@#p add.u32 #d, #a;");
    ptx::ptx!(k, "
        mov.u32 #d, 0;
        shfl.sync.bfly.b32 #d, #a, 16, 31;");
    ptx::ptx!(k, "ld.global.u32 #d, [#p-4];");
    ptx::ptx!(k, "mov.u32 #d, 0");
}
