// speedscope-stacks.mjs FILE... loads each file into speedscope in Chromium, and writes what that
// made of it to FILE.seen as folded stacks. Times between samples become milliseconds.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const require = createRequire(new URL("../js/", import.meta.url));
const { chromium } = require("playwright-core");
const viewer = pathToFileURL(require.resolve("speedscope/dist/release/index.html")).href;

function fold({ profiles, shared }) {
    let text = "";
    for (const { events, unit } of profiles) {
        const scale = { seconds: 1e3, microseconds: 1e-3 }[unit] ?? 1;
        const stack = [];
        let since = 0;
        for (const { type, frame, at } of events) {
            if (stack.length > 0 && at > since) {
                text += `${stack.join(";")} ${Math.round((at - since) * scale)}\n`;
            }
            since = at;
            if (type === "O") {
                stack.push(shared.frames[frame].name);
            } else {
                stack.pop();
            }
        }
    }
    return text;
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
    for (const file of process.argv.slice(2)) {
        writeFileSync(`${file}.seen`, fold(await read(browser, file)));
    }
} finally {
    await browser.close();
}
