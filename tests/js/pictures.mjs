// pictures.mjs FOLDER ODD_NAME uses, in Chromium, the files that tests/render/test-pictures.c exports.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [folder, oddName] = process.argv.slice(2);
const problems = [];

const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
});
const page = await browser.newPage({ viewport: { width: 1048, height: 800 }, offline: true });
page.setDefaultTimeout(120000);
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => problems.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));

const open = (name) => page.goto(pathToFileURL(join(folder, name)).href);
const frame = (name, scope = page) => scope.locator(".frame", { hasText: name }).first();
const widthOf = async (locator) => Number(await locator.locator("rect").first().getAttribute("width"));
const fillOf = (locator) => locator.locator("rect").first().evaluate((rect) => getComputedStyle(rect).fill);

async function checkZoom() {
    await open("graph.svg");
    assert.equal(await widthOf(frame("Vision::Detect")), 399);
    assert.equal(await frame("tiny").count(), 0);
    await frame("Vision::Detect").click();
    assert.equal(await widthOf(frame("Vision::Detect")), 999);
    assert.equal(await widthOf(frame("Vision::Blur")), 749);
    assert.equal(await frame("Plan").count(), 0);
    await page.locator(".reset").click();
    assert.equal(await widthOf(frame("Vision::Detect")), 399);
    await frame("Plan").click();
    await page.keyboard.press("Escape");
    assert.equal(await widthOf(frame("Plan")), 249);
}

async function checkSearch() {
    const before = await fillOf(frame("Plan"));
    await page.keyboard.press("Control+f");
    await page.keyboard.type("plan|^mix");
    assert.equal(await page.locator(".matched").textContent(), "Matched: 45.0%");
    assert.equal(await page.locator(".match").count(), 3);
    assert.notEqual(await fillOf(frame("Plan")), before);
    for (const [pattern, expected] of [["tiny", "Matched: 0.01%"], ["Tiny", "Matched: 0%"], ["Detect(", "Matched: 40.0%"],
        ["detect(image const&)", "Matched: 40.0%"], ["", ""]]) {
        await page.locator("input").fill(pattern);
        assert.equal(await page.locator(".matched").textContent(), expected);
    }
    assert.equal(await fillOf(frame("Plan")), before);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await fillOf(frame("Plan")), before);
}

async function checkTooltips() {
    await frame("Vision::Detect").hover();
    assert.deepEqual(await page.locator(".card > div").allTextContents(),
        ["Vision::Detect(Image const&)", "robot", "Total 40.0% 4,000 samples", "Self 10.0% "]);
    await frame("]]>").hover();
    assert.equal(await page.locator(".card b").first().textContent(), oddName);
}

async function checkOptions() {
    await open("options.svg");
    assert.equal(await widthOf(frame("mix")), 159);
    assert.equal(await page.locator(".matched").textContent(), "Matched: 20.0%");
    assert.ok((await frame("all").boundingBox()).y < (await frame("mix").boundingBox()).y);
    await frame("mix").hover();
    assert.match(await page.locator(".card").textContent(), /Change .*0%, within noise/);
}

async function checkDeepGraph() {
    await open("deep.svg");
    await page.waitForFunction(() => [".frame", ".tools"].every((selector) => {
        const { top, bottom } = document.querySelector(selector).getBoundingClientRect();
        return top >= 0 && bottom <= window.innerHeight;
    }));
}

async function checkPie() {
    const wedges = () => page.locator(".wedges button").allTextContents();
    assert.deepEqual(await wedges(), ["engine (100)65.0%", "audio (101)20.0%", `${oddName} (102)15.0%`]);
    await page.locator("#pie svg").click({ position: { x: 230, y: 130 } });
    assert.deepEqual(await wedges(), ["robot40.0%", "[kernel]25.0%"]);
    await page.locator(".wedges button").last().click();
    assert.deepEqual(await wedges(), ["read25.0%"]);
    await page.locator("#pie nav button").first().click();
    assert.deepEqual(await wedges(), ["robot100%"]);
}

async function checkTable() {
    const names = () => page.locator("td:nth-child(4)").allTextContents();
    assert.deepEqual((await names()).slice(0, 3), ["Vision::Blur<…>", "read", "mix"]);
    await page.locator("th", { hasText: "Total" }).click();
    assert.deepEqual(await page.locator("tbody tr").first().locator("td").allTextContents(),
        ["0%", "65.0%", "0", "main", "robot"]);
    await page.locator("th", { hasText: "Total" }).click();
    assert.equal((await names())[0], "tiny");
    await page.locator("#functions input").fill("script");
    assert.equal(await page.locator("td:nth-child(4)").getAttribute("title"), oddName);
}

async function checkThreads() {
    assert.deepEqual(await page.locator("summary b").allTextContents(), ["engine", "audio", oddName]);
    const [engine, audio] = await page.locator("details").all();
    assert.equal(await frame("mix", engine).count(), 0);
    const whole = await widthOf(frame("mix", audio));
    await frame("Plan", engine).click();
    assert.equal(await widthOf(frame("Plan", engine)), whole);
    await audio.locator("input").fill("mix");
    assert.equal(await audio.locator(".matched").textContent(), "Matched: 100%");
    assert.equal(await engine.locator(".match").count(), 0);
}

try {
    await checkZoom();
    await checkSearch();
    await checkTooltips();
    await checkOptions();
    await checkDeepGraph();
    await open("page.html");
    assert.equal(await page.locator("h1").textContent(), oddName);
    await checkPie();
    await checkTable();
    await checkThreads();
    await open("heap.html");
    assert.equal(await page.locator("#pie svg text").last().textContent(), "1.5 MiB");
    await frame("[unknown]").hover();
    assert.ok((await page.locator(".card > div").allTextContents()).includes("Total 100% 1.5 MiB"));
    for (const name of ["empty.svg", "empty.html"]) {
        await open(name);
        assert.equal(await page.getByText("No samples", { exact: true }).count(), 1);
    }
    assert.deepEqual(problems, []);
} finally {
    await browser.close();
}
