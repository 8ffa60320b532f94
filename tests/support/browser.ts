import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { freePort, PASSWORD, ROOT, tempProject } from "./project.ts";

/** A copy of the example project, with its broker on a free port. */
export function exampleProject() {
  const port = String(freePort()), examples = join(ROOT, "examples");
  const files = globSync("**/*", { cwd: examples }).filter((file) => statSync(join(examples, file)).isFile());
  const isText = (file: string) => /\.(yaml|csv|json|sql|md|txt)$/.test(file);
  const project = tempProject(Object.fromEntries(
    files.map((
      file,
    ) => [file, isText(file) ? Deno.readTextFileSync(join(examples, file)).replaceAll("11883", port) : ""]),
  ));
  for (const file of files) if (!isText(file)) Deno.copyFileSync(join(examples, file), project.path(file));
  return project;
}

/** A page that notes script errors, breaches of the content security policy and requests to other hosts. */
export async function openBrowser(origin: string) {
  const executablePath = Deno.env.get("CHROMIUM") ?? "/usr/bin/chromium";
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  const page = await browser.newPage();
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
  await page.route((url) => url.origin !== origin, (route) => (problems.push(route.request().url()), route.abort()));
  return { page, problems, [Symbol.asyncDispose]: () => browser.close() };
}

/** Opens any address of the console as this user, whoever was signed in before. */
export async function signIn(page: Page, url: string, user = "admin", password = PASSWORD) {
  await page.context().clearCookies();
  await page.goto(url);
  await page.fill("[name=username]", user);
  await page.fill("[name=password]", password);
  await page.keyboard.press("Enter");
  await page.locator("main#content").waitFor();
}
