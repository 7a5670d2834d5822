//! NVRTC and hiprtc, the run-time compilers. They need no GPU.

use misfire_protocol::Api;

use super::add_loading;
use crate::Intent::{Erroneous, Hopeful};
use crate::area::Area;
use crate::argument::argument;

const KERNEL: &str = r#""__global__ void fill(int *out) { *out = 1; }""#;

struct Compiler {
    api: Api,
    name: &'static str,
    architecture_option: &'static str,
    known_architecture: &'static str,
    bad_input: &'static str,
    bad_option: &'static str,
    bad_source: &'static str,
}

pub fn nvrtc() -> Area {
    let mut area = twins(Compiler {
        api: Api::Cuda,
        name: "nvrtc",
        architecture_option: "--gpu-architecture",
        known_architecture: "sm_80",
        bad_input: "NVRTC_ERROR_INVALID_INPUT NVRTC_ERROR_INVALID_PROGRAM",
        bad_option: "NVRTC_ERROR_INVALID_OPTION",
        bad_source: "NVRTC_ERROR_COMPILATION",
    });
    area.story(
        "compile_ptx/valid",
        Hopeful,
        "a Rust program compiles a kernel through cudarc",
        &format!("TEST(nvrtc_safe_compile_ptx({KERNEL}));"),
    );
    area
}

pub fn hiprtc() -> Area {
    twins(Compiler {
        api: Api::Hip,
        name: "hiprtc",
        architecture_option: "--offload-arch",
        known_architecture: "gfx906",
        bad_input: "HIPRTC_ERROR_INVALID_INPUT HIPRTC_ERROR_INVALID_PROGRAM",
        bad_option: "HIPRTC_ERROR_INVALID_OPTION",
        bad_source: "HIPRTC_ERROR_COMPILATION",
    })
}

fn twins(compiler: Compiler) -> Area {
    let Compiler { api, name, architecture_option, bad_input, bad_option, .. } = compiler;
    let mut area = Area::new(api, name, &[]);
    add_loading(&mut area, name);

    let declare = format!("{name}Program program;");
    let create = |source: &str| {
        format!("{declare}\n{name}CreateProgram(&program, {source}, \"fill.cu\", 0, NULL, NULL);")
    };
    area.call(
        &format!("{name}CreateProgram"),
        [
            argument("prog", "&program").bad("null", "NULL", bad_input, "a null pointer"),
            argument("src", KERNEL).bad("null", "NULL", bad_input, "a null pointer"),
            argument("name", "\"fill.cu\"").legal("null", "NULL", "null, which asks for a default"),
            argument("numHeaders", "0").bad("-1", "-1", bad_input, "negative"),
            argument("headers", "NULL"),
            argument("includeNames", "NULL"),
        ],
    )
    .before(&declare);

    let target = format!("\"{architecture_option}={}\"", compiler.known_architecture);
    let options = argument("options", "options")
        .declaring("options", &format!("const char *options[] = {{{target}, \"-DFINE\"}};"))
        .declaring("odd", &format!("const char *odd[] = {{{target}, \"--no-such-option\"}};"))
        .declaring(
            "alien",
            &format!("const char *alien[] = {{\"{architecture_option}=none\", \"-DFINE\"}};"),
        )
        .bad("unknown", "odd", bad_option, "a list with an unknown option")
        .bad("unknown-architecture", "alien", bad_option, "a list with an unknown architecture");
    let program = argument("prog", "program").bad("null", "NULL", bad_input, "a null handle");
    area.call(&format!("{name}CompileProgram"), [program, argument("numOptions", "2"), options])
        .before(&create(KERNEL));
    area.story(
        &format!("{name}CompileProgram/syntax-error"),
        Erroneous(compiler.bad_source),
        "the source does not parse",
        &format!(
            "{}\nconst char *options[] = {{{target}}};\nTEST({name}CompileProgram(program, 1, options));",
            create("\"__global__ void fill( {\"")
        ),
    );
    area
}
