"""TLS on the daemon's own port, for the daemon and for the commands that ask it."""

import re
import ssl
from typing import NoReturn

from monitor.config.settings import ServerTls
from monitor.errors import UserError

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def checked_certificate(tls: ServerTls) -> str:
    """The daemon's own certificate, without its chain. Raises UserError if the files cannot serve TLS."""

    def refuse_password() -> NoReturn:
        raise UserError(f"`tls.key`: {tls.key} has a password. Give a key without one, readable by the daemon only.")

    try:
        chain, _ = tls.cert.read_bytes(), tls.key.read_bytes()
    except OSError as error:
        raise UserError(f"`tls`: cannot read {error.filename}: {error.strerror}.") from None
    if not (own := _CERTIFICATE.search(chain)):
        raise UserError(f"`tls.cert`: {tls.cert} holds no certificate. Give a PEM file, with the daemon's own first.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tls.cert, tls.key, refuse_password)
    except ssl.SSLError as error:
        raise UserError(
            f"`tls.key`: {tls.key} is not the PEM key of the first certificate in {tls.cert} "
            f"({error.reason or 'not valid PEM'})."
        ) from None
    return own[0].decode()


def trusting_only(certificate: str) -> ssl.SSLContext:
    """Commands reach the daemon by its address, which its certificate need not name. So they trust no other."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=certificate)
    return context
