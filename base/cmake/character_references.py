"""Prints the HTML standard's character references, which Python ships, as C++ tables."""

from html.entities import html5


def main() -> None:
    print("constexpr NamedReference named_references[] = {")
    for name, text in sorted(html5.items()):
        escaped = "".join(f"\\x{byte:02X}" for byte in text.encode())
        print(f'    {{"{name}", "{escaped}"}},')
    print("};")

    # &#128; to &#159; mean what those bytes do in windows-1252, where it gives them a meaning.
    codes = (ord(bytes([code]).decode("cp1252", "ignore") or chr(code)) for code in range(0x80, 0xA0))
    print(f"constexpr char32_t c1_replacements[] = {{{', '.join(map(hex, codes))}}};")


if __name__ == "__main__":
    main()
