#pragma once

namespace Anki { namespace Vector {

void StartVisionThread();
void StartSensorThreads();
void StartLightsThread();

}} // namespace Anki::Vector
