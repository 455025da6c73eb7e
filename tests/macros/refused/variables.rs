fn main() {
    ptx::ptx!(k, "mov.u32 #0, 1;");
    ptx::ptx!(k, "mov.u32 #self.x, 1;");
    ptx::ptx!(k, "mov.u32 %r#i, 1;");
    ptx::ptx!(k, ".reg .u32 #name;");
    ptx::ptx!(k, ".reg .u32 t; #label: mov.u32 t, 0;");
    ptx::ptx!(k, ".loc 1 2 3");
    ptx::ptx!(k, ".const .u32 c = 1;");
}
