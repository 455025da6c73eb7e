fn main() {
    ptx::ptx!(k, "ad.#ty #d, #a, #b;");
    ptx::ptx!(k, "add.rnn.#ty #d, #a, #b;");
    ptx::ptx!(k, "add.rn.rz.#ty #d, #a, #b;");
    ptx::ptx!(k, "ld.global.#ty #d, #p, #q;");
    ptx::ptx!(k, "cvt.#to #d, #a;");
}
