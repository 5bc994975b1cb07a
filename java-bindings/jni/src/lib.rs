//! The methods of `dev.edgedag.Native`, and of the scheduler's own `Native`. All text crosses as UTF-8 bytes, and results as JSON.
//!
//! A handle is a leaked `Box<Problem>`. The Java class that owns it makes sure that it is closed
//! once, and never while a call is using it.

#![allow(unsafe_code, reason = "this is the JNI boundary")]

mod settings;

use edgedag_host::{Document, Error, Format, Logs, Parts, Problem, Source, StoredPlan};
use jni::JNIEnv;
use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint, jlong};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Turns an error or a panic into a Java exception.
fn guard<'j, T: Default>(mut env: JNIEnv<'j>, body: impl FnOnce(&JNIEnv<'j>) -> Outcome<T>) -> T {
    let (class, message) = match catch_unwind(AssertUnwindSafe(|| body(&env))) {
        Ok(Ok(value)) => return value,
        Ok(Err(error)) if error.is::<Error>() => {
            ("dev/edgedag/EdgeDagException", error.to_string())
        }
        Ok(Err(error)) => ("java/lang/IllegalArgumentException", error.to_string()),
        Err(panic) => {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            (
                "java/lang/IllegalStateException",
                format!("the engine panicked: {}", cause.unwrap_or("no message")),
            )
        }
    };
    if !env.exception_check().unwrap_or(true) {
        // If even this fails, the JVM has thrown an error of its own.
        let _ = env.throw_new(class, message);
    }
    T::default()
}

fn answer<'j>(
    env: JNIEnv<'j>,
    body: impl FnOnce(&JNIEnv<'j>) -> Outcome<Vec<u8>>,
) -> JByteArray<'j> {
    guard(env, |env| Ok(env.byte_array_from_slice(&body(env)?)?))
}

fn source(env: &JNIEnv, name: &JByteArray, bytes: &JByteArray) -> Outcome<Source> {
    Ok(Source::new(
        &String::from_utf8_lossy(&env.convert_byte_array(name)?),
        env.convert_byte_array(bytes)?,
    ))
}

fn problem<'a>(handle: jlong) -> &'a Problem {
    // SAFETY: a handle that is not zero came from `open`, and Java keeps it open during the call.
    unsafe { (handle as *const Problem).as_ref() }.expect("a handle is never zero")
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_open(
    env: JNIEnv,
    _: JClass,
    name: JByteArray,
    bytes: JByteArray,
) -> jlong {
    guard(env, |env| {
        Ok(Box::into_raw(Box::new(Problem::read(&source(env, &name, &bytes)?)?)) as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_openForReplacement(
    env: JNIEnv,
    _: JClass,
    name: JByteArray,
    bytes: JByteArray,
    running: JByteArray,
) -> jlong {
    guard(env, |env| {
        let source = source(env, &name, &bytes)?;
        let running = Source::new("the running plan", env.convert_byte_array(running)?);
        let mut parts = Parts::new(&source);
        parts.running = Some(&running);
        Ok(Box::into_raw(Box::new(parts.problem()?)) as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_close(env: JNIEnv, _: JClass, handle: jlong) {
    guard(env, |_| {
        // SAFETY: the handle came from `open`, and Java closes it once, after its last use.
        drop((handle != 0).then(|| unsafe { Box::from_raw(handle as *mut Problem) }));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_write<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    handle: jlong,
    format: jint,
) -> JByteArray<'j> {
    answer(env, |_| {
        let format = [Format::Json, Format::Yaml, Format::Postcard].get(format as usize).copied();
        Ok(problem(handle).to_bytes(format.ok_or("unknown format")?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_warnings<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    handle: jlong,
) -> JByteArray<'j> {
    answer(env, |_| {
        Ok(problem(handle)
            .warnings()
            .iter()
            .map(|warning| format!("{warning}\n"))
            .collect::<String>()
            .into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_place<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    handle: jlong,
    settings: JByteArray,
) -> JByteArray<'j> {
    answer(env, |env| {
        let problem = problem(handle);
        Ok(problem
            .place(&settings::parse(&env.convert_byte_array(settings)?, problem)?, &())?
            .to_json()
            .into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_frontier<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    handle: jlong,
    settings: JByteArray,
    max_points: jint,
) -> JByteArray<'j> {
    answer(env, |env| {
        let problem = problem(handle);
        let settings = settings::parse(&env.convert_byte_array(settings)?, problem)?;
        Ok(problem.frontier(&settings, max_points.try_into()?, &())?.to_json().into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_examine<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    handle: jlong,
    name: JByteArray,
    plan: JByteArray,
    settings: JByteArray,
    what_if: jboolean,
) -> JByteArray<'j> {
    answer(env, |env| {
        let problem = problem(handle);
        let placement = problem.read_placement(&source(env, &name, &plan)?)?;
        let settings = settings::parse(&env.convert_byte_array(settings)?, problem)?;
        Ok(match what_if {
            0 => problem.simulate(&placement, &settings, &())?.to_json().into(),
            _ => problem.what_if(&placement, &settings, &())?.to_json().into(),
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_profile<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    given: JByteArray,
    log: JByteArray,
    warm_up_ms: jlong,
) -> JByteArray<'j> {
    answer(env, |env| {
        let mut logs = Logs::new(Duration::from_millis(warm_up_ms.try_into()?));
        logs.read("the log", &env.convert_byte_array(log)?[..])?;
        let given = Source::new("", env.convert_byte_array(given)?);
        Ok(logs.finish(Some(&given), None)?.problem.to_bytes(Format::Json))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_document<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    name: JByteArray,
    bytes: JByteArray,
) -> JByteArray<'j> {
    answer(env, |env| {
        Ok(Document::read(&source(env, &name, &bytes)?)?.to_text(Format::Json).into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_Native_storedPlan<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    name: JByteArray,
    bytes: JByteArray,
) -> JByteArray<'j> {
    answer(env, |env| {
        Ok(StoredPlan::read(&source(env, &name, &bytes)?, None)?.to_bytes(Format::Json, None))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_storm_Native_storedPlan<'j>(
    env: JNIEnv<'j>,
    class: JClass,
    name: JByteArray,
    bytes: JByteArray,
) -> JByteArray<'j> {
    Java_dev_edgedag_Native_storedPlan(env, class, name, bytes)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_edgedag_storm_Native_model<'j>(
    env: JNIEnv<'j>,
    _: JClass,
    facts: JByteArray,
) -> JByteArray<'j> {
    answer(env, |env| Ok(edgedag_host::model_topology(&env.convert_byte_array(facts)?)?))
}
