// viewer-stacks.mjs FILE... loads each file into speedscope in Chromium, and writes what that made of
// it to FILE.speedscope as folded stacks. Where it goes by time, a stack starts with its thread's id
// and counts microseconds. A Chrome trace also goes into the viewer of chrome://tracing, which Go
// ships, and the samples that this counts to FILE.tracing, and its outermost slices to FILE.slices.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const require = createRequire(new URL("../js/", import.meta.url));
const { chromium } = require("playwright-core");
const viewer = pathToFileURL(require.resolve("speedscope/dist/release/index.html")).href;

function fold({ profiles, shared }) {
    const sums = new Map();
    for (const { name, events, unit } of profiles) {
        const scale = { seconds: 1e6, microseconds: 1 }[unit];
        const stack = scale ? [/tid:? (\d+)/.exec(name)[1]] : [];
        const idleDepth = stack.length;
        let since = 0;
        for (const { type, frame, at } of events) {
            if (stack.length > idleDepth && at > since) {
                const key = stack.join(";");
                sums.set(key, (sums.get(key) ?? 0) + (at - since) * (scale ?? 1));
            }
            since = at;
            if (type === "O") {
                stack.push(shared.frames[frame].name);
            } else {
                stack.pop();
            }
        }
    }
    return [...sums].map(([stack, sum]) => `${stack} ${Math.round(sum)}\n`).join("");
}

async function openTracing(browser) {
    const root = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
    const page = await browser.newPage();
    page.setDefaultTimeout(300_000);
    const body =
        '<script src="webcomponents.min.js"></script>' +
        '<link rel="import" href="trace_viewer_full.html">';
    await page.route(/^https?:/, (route) => {
        const { pathname } = new URL(route.request().url());
        return pathname === "/"
            ? route.fulfill({ body, contentType: "text/html" })
            : route.fulfill({ path: `${root}/src/cmd/trace/static${pathname}` });
    });
    await page.goto("http://localhost/");
    await page.waitForFunction(() => window.HTMLImports?.ready);
    return page;
}

// Runs in that page.
function listContents(text) {
    const { tr } = window;
    const model = new tr.Model();
    new tr.importer.Import(model).importTraces([text]);
    if (model.importWarningsThatShouldBeShownToUser.length > 0) {
        throw new Error(JSON.stringify(model.importWarnings));
    }
    const names = (sample) => sample.getNodesAsArray().map((node) => node.functionName);
    const stacks = model.samples.map(
        (sample) => `${[sample.thread.tid, ...names(sample).reverse()].join(";")} 1\n`,
    );
    const slices = model
        .getAllThreads()
        .flatMap(({ name, sliceGroup }) =>
            sliceGroup.topLevelSlices.map(
                ({ title, duration }) => `${name};${title} ${Math.round(duration * 1000)}\n`,
            ),
        );
    return [stacks.join(""), slices.join("")];
}

async function read(browser, file) {
    const page = await browser.newPage({ viewport: { width: 500, height: 120 } });
    page.setDefaultTimeout(300_000);
    const refusal = page.waitForEvent("dialog").then((dialog) => {
        throw new Error(`speedscope refused ${file}: ${dialog.message()}`);
    });
    await page.route(/^https?:/, (route) => route.abort());
    await page.goto(viewer);
    await page.setInputFiles("input[type=file]", file);
    await Promise.race([page.getByText("Export").waitFor(), refusal]);
    const download = page.waitForEvent("download");
    await page.getByText("Export").dispatchEvent("click");
    const saved = JSON.parse(readFileSync(await (await download).path(), "utf8"));
    await page.close();
    return saved;
}

const browser = await chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: ["--enable-unsafe-swiftshader"],
});
try {
    let tracing;
    for (const file of process.argv.slice(2)) {
        writeFileSync(`${file}.speedscope`, fold(await read(browser, file)));
        if (file.endsWith(".trace.json")) {
            tracing ??= await openTracing(browser);
            const text = readFileSync(file, "utf8");
            const [stacks, slices] = await tracing.evaluate(listContents, text);
            writeFileSync(`${file}.tracing`, stacks);
            writeFileSync(`${file}.slices`, slices);
        }
    }
} finally {
    await browser.close();
}
