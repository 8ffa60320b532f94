import { strToU8, zipSync } from "fflate";

/** An .xlsx file, from each sheet's rows as XML. Style 1 is a date, and 2 a date and time. */
export function workbook(sheets: Record<string, string>, properties = "") {
  const link = (type: string, target: string, id = type) =>
    `<Relationship Id="${id}" Type="x/${type}" Target="${target}"/>`;
  const names = Object.keys(sheets);
  const parts = {
    "_rels/.rels": `<R>${link("officeDocument", "xl/workbook.xml")}</R>`,
    "xl/workbook.xml": `<workbook>${properties}${
      names.map((name) => `<sheet name="${name}" r:id="${name}"/>`).join("")
    }</workbook>`,
    "xl/_rels/workbook.xml.rels": `<R>${names.map((name) => link("worksheet", `/xl/${name}.xml`, name)).join("")}` +
      `${link("styles", "styles.xml")}${link("sharedStrings", "strings.xml")}</R>`,
    "xl/styles.xml": '<s><numFmts><numFmt numFmtId="164" formatCode="dd.mm.yyyy hh:mm"/>' +
      '<numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>' +
      '<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>',
    "xl/strings.xml": "<sst><si><r><t>R&amp;</t></r><r><t>D</t></r><rPh><t>guide</t></rPh></si></sst>",
    ...Object.fromEntries(names.map((name) => [`xl/${name}.xml`, `<worksheet>${sheets[name]}</worksheet>`])),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}

export const texts = (...values: string[]) =>
  values.map((value) => `<c t="inlineStr"><is><t>${value}</t></is></c>`).join("");
