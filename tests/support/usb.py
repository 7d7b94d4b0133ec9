"""USB serial ports that come and go, as pyserial would list them."""

from types import SimpleNamespace


def usb(device, serial, usb_id="0483:374b", interface=2):
    vid, pid = (int(half, 16) for half in usb_id.split(":"))
    location = f"1-1.4:1.{interface}"
    return SimpleNamespace(device=device, vid=vid, pid=pid, serial_number=serial, location=location)
