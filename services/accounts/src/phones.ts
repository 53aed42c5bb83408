// One phone number has many spellings. It is stored, and compared, only in the international one (E.164).
import { invalid } from "@casebook/platform/api";
import { isSupportedCountry, parsePhoneNumberFromString } from "libphonenumber-js";

export function normalizePhone(phone: string, country?: string): string {
  const defaultCountry = country?.toUpperCase();
  if (defaultCountry !== undefined && !isSupportedCountry(defaultCountry))
    throw invalid("country", "must be a code such as US or GB");
  const parsed = parsePhoneNumberFromString(phone.normalize("NFKC"), { defaultCountry, extract: false });
  if (parsed?.ext) throw invalid("phone", "must not have an extension");
  if (parsed?.isValid()) return parsed.number;
  const advice =
    parsed || country ? "" : ": start it with + and its country's code (%2B in a URL), or give a country";
  throw invalid("phone", `is not a valid number${advice}`);
}
