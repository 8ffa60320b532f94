// Kettle's texts as options of native steps, where every `${NAME}` is expanded.

/** What has one value here, since a step runs as one copy on one host. */
const FIXED_VARIABLES: Readonly<Record<string, string>> = {
  "Internal.Step.CopyNr": "0",
  "Internal.Transform.CopyNr": "0",
  "Internal.Step.Unique.Number": "0",
  "Internal.Step.Unique.Count": "1",
  "Internal.Slave.Transformation.Number": "0",
  "Internal.Cluster.Size": "1",
  "Internal.Transform.Unique.Number": "0",
  "Internal.Transform.Unique.Count": "1",
  "Internal.Cluster.Master": "N",
  "path.separator": ":",
  "file.separator": "/",
  "line.separator": "\n",
  "java.io.tmpdir": "/tmp",
  "user.home": "${env:HOME}",
  "user.name": "${env:USER}",
};

/** For an option in which Kettle expands no variables. */
export function plain(text: string): string {
  return text.replaceAll("${", () => "$${");
}

/** For an option in which Kettle expands `${NAME}`, `%%NAME%%` and bytes such as `$[09]`. */
export function templated(text: string): string {
  return text
    .replace(
      /\$\[([\da-f]{1,2}(?:,[\da-f]{1,2})*)\]/gi,
      (_, bytes: string) => new TextDecoder().decode(Uint8Array.from(bytes.split(","), (byte) => parseInt(byte, 16))),
    )
    .replace(/\$\{([^${}]+)\}|%%([A-Za-z_][\w.]*)%%|\$\{/g, (whole, braced?: string, percent?: string) => {
      const name = braced ?? percent;
      if (name === undefined) return plain(whole);
      if (Object.hasOwn(FIXED_VARIABLES, name)) return FIXED_VARIABLES[name];
      return name.startsWith("Internal.") ? `\${${ownName(name)}}` : whole;
    });
}

/** For text that is only shown or compared, in which Kettle leaves a variable that is not set as it is written. */
export function lenient(text: string): string {
  return templated(text).replace(/(?<!\$)\$\{([^${}:]+)\}/g, (_, name: string) => `\${${name}?}`);
}

/** Hop renamed the built-in variables, and a repository's folder is the file's. */
function ownName(name: string): string {
  return name.replace(".Pipeline.", ".Transformation.").replace(".Workflow.", ".Job.")
    .replace(/\.Folder$/, ".Directory").replace(".Repository.Directory", ".Filename.Directory");
}

/** A file or folder, which may be written with backslashes or as a `file:` URL. */
export function pathOf(text: string): string {
  return templated(text.trim()).replaceAll("\\", "/").replace(/^file:(\/\/)?/i, "");
}

export function hasVariables(text: string): boolean {
  return /\$\{[^${}]+\}|%%[A-Za-z_][\w.]*%%/.test(text);
}
