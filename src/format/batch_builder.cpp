#include "format/batch_builder.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace rowcall::format {
namespace {

/// Extents have 32 bits. A page is far smaller, but long names or many headers can multiply it.
constexpr std::size_t max_batch_bytes = std::size_t{1} << 30U;

void require_message_size(std::size_t bytes) {
  if (bytes <= max_message_bytes) return;
  throw Error(ErrorKind::bad_data,
              fmt::format("The message would have {} bytes or more, and the limit is {}.",
                          grouped(static_cast<std::int64_t>(bytes)), size_text(max_message_bytes)));
}

}  // namespace

BatchBuilder::BatchBuilder(Batch& batch, const Records& records, const Origin& origin, Body& body,
                           Addresser& addresser)
    : batch_(batch),
      records_(records),
      origin_(origin),
      body_(body),
      frame_(body.frame()),
      addresser_(addresser) {
  batch_.content_type = frame_.content_type;
  batch_.action = frame_.action;
  // Room for the values and as much again for their names, which is enough for most pages.
  batch_.arena.room(std::min(2 * records.page->bytes(), max_message_bytes));
  addresser_.begin(batch_, origin.key_columns);
}

std::vector<Failure> BatchBuilder::build_per_row() {
  batch_.messages.reserve(records_.rows.size());
  return for_each_row([this](std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t number = first; number < end; ++number) {
      const Record record = record_at(number, first);
      Message message{record.id, number, number + 1};
      const std::size_t address_begin = batch_.arena.size();
      addresser_.address(batch_, record, message);
      const std::size_t begin = batch_.arena.size();
      // A key or header counts too, once it is too large by itself.
      require_message_size(begin - address_begin);

      body_.open(batch_.arena, batch_.text(message.topic), origin_);
      write(record);
      batch_.arena.append(frame_.closing);
      require_message_size(batch_.arena.size() - begin);
      message.body = batch_.since(begin);
      batch_.messages.push_back(message);
      if (batch_.arena.size() > max_batch_bytes) {
        throw Error(ErrorKind::bad_setup,
                    fmt::format("The messages of one poll are larger than {}. Lower rows_per_poll.",
                                size_text(max_batch_bytes)));
      }
    }
  });
}

std::vector<Failure> BatchBuilder::build_per_poll() {
  Message message{.end_record = static_cast<std::uint32_t>(records_.rows.size())};
  addresser_.address(batch_, record_at(0, 0), message);

  const std::size_t begin = batch_.arena.size();
  body_.open(batch_.arena, {}, origin_);
  bool has_rows = false;
  std::vector<Failure> failures = for_each_row([&](std::uint32_t first, std::uint32_t end) {
    const std::size_t row_begin = batch_.arena.size();
    Hash id = message.id;
    for (std::uint32_t number = first; number < end; ++number) {
      if (has_rows || number > first) batch_.arena.append(frame_.separator);
      const Record record = record_at(number, first);
      write(record);
      require_message_size(frame_.opening.size() + batch_.arena.size() - row_begin +
                           frame_.closing.size());
      id = id.with(record.id);
    }
    message.id = id;
    has_rows = true;
    if (batch_.arena.size() - begin + frame_.closing.size() > max_message_bytes) {
      throw Error(ErrorKind::bad_setup,
                  fmt::format("The message for one poll is larger than the limit of {}. Lower "
                              "rows_per_poll, or set 'per: row'.",
                              size_text(max_message_bytes)));
    }
  });

  if (has_rows) {
    batch_.arena.append(frame_.closing);
    message.body = batch_.since(begin);
    batch_.messages.push_back(message);
  }
  return failures;
}

template <typename Add>
std::vector<Failure> BatchBuilder::for_each_row(const Add& add) {
  std::vector<Failure> failures;
  const std::vector<std::uint32_t>& rows = records_.rows;
  for (std::uint32_t first = 0, end = 0; first < rows.size(); first = end) {
    while (end < rows.size() && rows[end] == rows[first]) ++end;
    const std::size_t bytes = batch_.arena.size();
    const std::size_t messages = batch_.messages.size();
    const std::size_t headers = batch_.headers.size();
    try {
      add(first, end);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::bad_data) throw;
      batch_.arena.truncate(bytes);
      batch_.messages.resize(messages);
      batch_.headers.resize(headers);
      failures.push_back({rows[first], error.what()});
    }
  }
  return failures;
}

Record BatchBuilder::record_at(std::uint32_t number, std::uint32_t first_of_row) const {
  const std::uint32_t row = records_.rows[number];
  const Hash& id = origin_.ids[row];
  return {*records_.page, number, origin_.page, row,
          number == first_of_row ? id : id.with(number - first_of_row)};
}

void BatchBuilder::write(const Record& record) {
  // Escaping multiplies a value, so one that is already too large is not written out to be sure.
  if (record.page.bytes() > max_message_bytes) require_message_size(body_.least_bytes(record));
  body_.write(batch_.arena, record);
}

}  // namespace rowcall::format
