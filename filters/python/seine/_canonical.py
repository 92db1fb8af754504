def canonical_url(url: str | bytes, /) -> str:
    """The one spelling that seine's crawler and commands have for an absolute http or https URL.

    Raises ValueError for anything else.
    """
    from ._urls import canonical_form  # loads ICU, which the rest of the package does without

    canonical = canonical_form(url.encode(errors="surrogatepass") if isinstance(url, str) else url)
    if canonical is None:
        raise ValueError(f"{url[:200]!r} is not an http or https URL of at most 8,192 bytes")
    return canonical.decode()
