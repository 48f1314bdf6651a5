#include <cstdio>

#include <jpeglib.h>

#include "core/samples/picture.h"
// After jpeglib.h, which decides the codes it has.
#include <jerror.h>
#include <libexif/exif-data.h>
#include <png.h>
#include <stb/stb_image.h>

// libjpeg and libpng take an error handler that does not return, and hold nothing that their destructors do not free.
namespace flatlens {
namespace {

constexpr std::string_view exifMark{"Exif\0\0", 6};

Array blankPixels(int64_t height, int64_t width) {
  require(height > 0 && width > 0, "it has no pixels");
  return Array::uninitialized({ElementType::UInt8, {toDimension(height), toDimension(width), 4}});
}

int orientationIn(const Bytes& exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(exif_data_new_from_data(exif.data(), exif.size()),
                                                                   exif_data_unref);
  const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  const int value = entry && entry->size == 2 ? exif_get_short(entry->data, exif_data_get_byte_order(data.get())) : 1;
  return value >= 1 && value <= 8 ? value : 1;
}

Picture decodeJpeg(const Bytes& file) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{.err = jpeg_std_error(&errors)};
  errors.error_exit = [](j_common_ptr self) {
    char text[JMSG_LENGTH_MAX];
    self->err->format_message(self, text);
    fail("{}", text);
  };
  // After these warnings libjpeg would make pixels up.
  errors.emit_message = [](j_common_ptr self, int) {
    for (const int code : {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC})
      if (self->err->msg_code == code) self->err->error_exit(self);
  };
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> freeing(&jpeg,
                                                                                            jpeg_destroy_decompress);
  jpeg_mem_src(&jpeg, file.data(), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  Picture picture{blankPixels(jpeg.image_height, jpeg.image_width)};
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next)
    if (const Bytes exif = Bytes::copyOf(marker->data, marker->data_length); exif.text().starts_with(exifMark))
      picture.orientation = orientationIn(exif);
  const bool inks = jpeg.out_color_space == JCS_CMYK;
  if (!inks) jpeg.out_color_space = JCS_EXT_RGBA;
  jpeg_start_decompress(&jpeg);
  while (jpeg.output_scanline < jpeg.output_height) {
    uint8_t* row = picture.rgba.writableBytes() + size_t{4} * jpeg.output_width * jpeg.output_scanline;
    jpeg_read_scanlines(&jpeg, &row, 1);
    // Inks are stored inverted, and the fourth is black.
    for (size_t i = 0; inks && i < size_t{4} * jpeg.output_width; ++i)
      row[i] = i % 4 == 3 ? 255 : (row[i] * row[i | 3] + 127) / 255;
  }
  return picture;
}

struct PngReader {
  explicit PngReader(const Bytes& file) : rest(file.text()) {}
  PngReader(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  std::string_view rest;
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* cause) { fail("{}", cause); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
};

Picture decodePng(const Bytes& file) {
  PngReader reader(file);
  png_structp png = reader.png;
  png_set_read_fn(png, &reader.rest, [](png_structp self, png_bytep target, size_t count) {
    std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(self));
    require(count <= rest.size(), "it is cut short");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(target), count));
  });
  png_read_info(png, reader.info);
  Picture picture{blankPixels(png_get_image_height(png, reader.info), png_get_image_width(png, reader.info))};
  png_set_expand(png);
  png_set_scale_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
  std::vector<png_bytep> rows(picture.rgba.shape()[0]);
  for (size_t y = 0; y < rows.size(); ++y) rows[y] = picture.rgba.writableBytes() + y * 4 * picture.rgba.shape()[1];
  png_read_image(png, rows.data());
  png_read_end(png, reader.info);
  png_uint_32 size = 0;
  if (png_bytep exif = nullptr; png_get_eXIf_1(png, reader.info, &size, &exif) != 0)
    picture.orientation = orientationIn(Bytes::copyOf(std::string(exifMark).append(exif, exif + size)));
  return picture;
}

/// stb reads zeros past the end, so a read that finds nothing left ends it.
Picture decodeBmp(const Bytes& file) {
  struct Source {
    std::string_view rest;
    bool ranOut = false;
  } source{file.text()};
  const stbi_io_callbacks access{[](void* self, char* target, int count) {
                                   auto& [rest, ranOut] = *static_cast<Source*>(self);
                                   ranOut |= rest.empty();
                                   const size_t copied = rest.copy(target, count);
                                   rest.remove_prefix(copied);
                                   return static_cast<int>(copied);
                                 },
                                 [](void* self, int count) {
                                   std::string_view& rest = static_cast<Source*>(self)->rest;
                                   rest.remove_prefix(std::min<size_t>(count, rest.size()));
                                 },
                                 [](void* self) -> int { return static_cast<Source*>(self)->rest.empty(); }};
  int width = 0, height = 0;
  const bool known = stbi_info_from_memory(file.data(), static_cast<int>(file.size()), &width, &height, nullptr) != 0;
  // stb misreads the palette that follows OS/2's header of 12 bytes.
  const bool oldPalette = file.load<uint32_t>(14) == 12 && file.load<uint16_t>(24) <= 8;
  require(known && !oldPalette, "it is a compressed, very old or damaged BMP; save it as PNG");
  require(std::abs(int64_t{width} * height) / 8 <= std::ssize(file), "it is cut short");
  const std::unique_ptr<uint8_t, decltype(&stbi_image_free)> pixels(
      stbi_load_from_callbacks(&access, &source, &width, &height, nullptr, 4), stbi_image_free);
  require(!source.ranOut, "it is cut short");
  if (!pixels) fail("{}", stbi_failure_reason());
  Picture picture{blankPixels(height, width)};
  std::copy_n(pixels.get(), picture.rgba.size(), picture.rgba.writableBytes());
  return picture;
}

}  // namespace

const uint8_t* Picture::uprightPixel(int64_t row, int64_t column) const {
  const int64_t height = rgba.shape()[0], width = rgba.shape()[1];
  if (isSideways()) std::swap(row, column);
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) row = height - 1 - row;
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) column = width - 1 - column;
  return rgba.bytes().data() + 4 * (row * width + column);
}

bool isPicture(const Bytes& bytes) {
  const std::string_view text = bytes.text();
  const bool bitmap = text.starts_with("BM") && bytes.size() > 26 && bytes.load<uint32_t>(14) < 256;
  return bitmap || text.starts_with("\x89PNG") || text.starts_with("\xff\xd8\xff");
}

Picture decodePicture(const Bytes& file) {
  return within("cannot decode the picture", [&] {
    return file.text().starts_with("BM")        ? decodeBmp(file)
           : file.text().starts_with("\x89PNG") ? decodePng(file)
                                                : decodeJpeg(file);
  });
}

}  // namespace flatlens
