import { asText, isNumeric, isTemporal } from "../../convert.ts";
import type { Element } from "../../element.ts";
import { declaredField, freeName, type KettleField } from "../../fields.ts";
import { textLiteral, valueOf } from "../../sql.ts";
import type { KettleStep } from "../../step.ts";
import { asString } from "./reading.ts";
import { concatenation } from "./writing.ts";

const XML_NAME = /^[\p{L}_:][\p{L}\p{N}_:.-]*$/u;

interface Tag {
  readonly name: string;
  /** SQL, which is NULL where it is left out. So are the attributes' values. */
  readonly text: string;
  readonly attributes: Map<string, string>;
}

export const addXml: KettleStep = {
  ids: ["AddXML"],
  title: "Add XML",
  becomes: ["calculate"],
  notes: ["An attribute of an element that may be left out is refused."],
  perRow: true,
  lower(step) {
    const { xml } = step, input = step.input(), omitsNulls = xml.flag("file/omitNullValues", "omitNullValues");
    const root = checkedName(xml.child("xml_repeat_element")),
      attributes = new Map<string, string>(),
      children: Tag[] = [];
    for (const element of xml.all("fields/field")) {
      const text = textOf(step.field(input, element.child("name")), element, omitsNulls);
      const name = checkedName(element.child(element.text("element") ? "element" : "name"));
      if (!element.flag("attribute")) children.push({ name, text, attributes: new Map() });
      else {
        const parent = children.find((child) =>
          child.name !== root && child.name === element.text("attributeParentName")
        );
        if (parent && omitsNulls) throw element.unsupported("An attribute of an element that may be left out");
        (parent?.attributes ?? attributes).set(name, text);
      }
    }
    const content = concatenation(
      children.map(({ name, text, attributes }) =>
        name === root ? `xml_text(${text})` : written({ name, text: `xml_text(${text})`, attributes })
      ),
    );
    const header = xml.flag("file/omitXMLheader", "omitXMLheader")
      ? ""
      : `${textLiteral(`<?xml version="1.0" encoding="${xml.text("encoding") ?? "UTF-8"}"?>`)} || `;
    const result = asString({ name: freeName(xml.required("valueName"), input.fields) });
    return step.calculate(input, [[result, header + written({ name: root, text: content, attributes })]]);
  },
};

function checkedName(element: Element): string {
  if (XML_NAME.test(element.required())) return element.required();
  throw element.invalid(`<${element.tag}> is not a name that XML allows`);
}

function textOf(field: KettleField, element: Element, omitsNulls?: boolean): string {
  const { mask, decimal, group, currency } = declaredField(element), { name, type } = field;
  const styled = isNumeric(field)
    ? { name, type, mask: mask ?? "#,##0.###", decimal, group, currency }
    : { ...field, mask: isTemporal(field) ? mask ?? field.mask : field.mask };
  const text = type === "string" ? valueOf(field) : asText(styled);
  return omitsNulls ? text : `COALESCE(${text}, ${textLiteral(element.text("nullif") ?? "")})`;
}

/** Attributes go in the order of their names, and an empty element is one tag. */
function written({ name, text, attributes }: Tag): string {
  const listed = [...attributes.keys()].sort().map((key) =>
    `' ${key}="' || xml_attribute(${attributes.get(key)}) || '"'`
  );
  const start = listed.length > 0 ? concatenation([[`<${name}`], ...listed]) : `'<${name}'`;
  return `${start} || CASE ${text} WHEN '' THEN '/>' ELSE '>' || ${text} || '</${name}>' END`;
}
