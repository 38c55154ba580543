"""Prints, as a line of JSON, what hippolyzer makes of each datagram given in hex."""

import json
import sys
import uuid

from hippolyzer.lib.base.message.udpdeserializer import UDPMessageDeserializer
from hippolyzer.lib.base.settings import Settings


def plain(value):
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, bytes):
        return list(value)
    if isinstance(value, (int, str)):
        return value
    if isinstance(value, float):
        return round(value, 4)
    return [plain(part) for part in value]


settings = Settings()
settings.ENABLE_DEFERRED_PACKET_PARSING = False
deserializer = UDPMessageDeserializer(settings=settings)

for datagram in sys.argv[1:]:
    message = deserializer.deserialize(bytes.fromhex(datagram))
    blocks = {
        name: [{field: plain(value) for field, value in block.items()} for block in blocks]
        for name, blocks in message.to_dict()["body"].items()
    }
    print(json.dumps({"name": message.name, "sequence": message.packet_id, "blocks": blocks}))
