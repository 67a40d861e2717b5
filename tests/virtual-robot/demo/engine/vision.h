#pragma once

namespace Anki { namespace Vector {

void StartVisionThread();

}} // namespace Anki::Vector
