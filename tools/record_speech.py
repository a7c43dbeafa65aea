"""Record the phrases that the team scenarios speak. It needs eSpeak NG: `apt-get install espeak-ng`."""

import io
import subprocess
import wave
import zipfile
from unittest.mock import patch

import numpy as np
from scipy.signal import resample_poly

from clawlive_fixtures.artefacts import speech
from clawlive_fixtures.team.draw import Draw
from clawlive_fixtures.team.template import catalogue


class Studio(dict[str, bytes]):
    """Records each phrase as it is first asked for."""

    def __missing__(self, phrase: str) -> bytes:
        command = ["espeak-ng", "-v", "en-us", "-s", "145", "--stdout", phrase]
        with wave.open(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as sound:
            samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
            levels = np.round(resample_poly(samples, speech.RATE, sound.getframerate()) / 256)
        self[phrase] = (np.trim_zeros(levels).clip(-128, 127) + 128).astype(np.uint8).tobytes()
        return self[phrase]


def main() -> None:
    studio = Studio()
    with patch.object(speech, "bank", lambda: studio):
        speech.recording(phrase for value in range(101) for phrase in speech.number(value))
        for entry in catalogue():
            Draw(entry.template, 1)
    with zipfile.ZipFile(speech.BANK, "w") as archive:
        for phrase, samples in sorted(studio.items()):
            archive.writestr(zipfile.ZipInfo(phrase), samples, zipfile.ZIP_DEFLATED, 9)
    print(f"{len(studio)} phrases, {speech.BANK.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
