from .archive import ARCHIVE, write_archive

print(f"{write_archive(ARCHIVE)} cases are in {ARCHIVE}")
